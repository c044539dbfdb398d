package bundles

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/keys"
	bundleplugin "github.com/open-policy-agent/opa/v1/plugins/bundle"
	"github.com/open-policy-agent/opa/v1/plugins/logs"
	"github.com/open-policy-agent/opa/v1/plugins/status"
)

// expand replaces each ${NAME} that is set in the environment, as `opa run` does.
func expand(config []byte) []byte {
	return regexp.MustCompile(`\$\{[^}]+\}`).ReplaceAllFunc(config, func(reference []byte) []byte {
		if value, set := os.LookupEnv(string(bytes.Trim(reference, "${}"))); set {
			return []byte(value)
		}
		return reference
	})
}

// register gives the manager the plugins that its configuration asks for.
func (f *Feed) register() error {
	config, services := f.manager.GetConfig(), f.manager.Services()
	switch {
	case len(config.Warnings) > 0: // a misspelt `bundles` would leave no policy, and `keys` no check of signatures
		return errors.New(strings.Join(config.Warnings, "; "))
	case config.Discovery != nil:
		return errors.New("discovery: not supported; name the bundle under `bundles`")
	case len(config.Plugins) > 0:
		return errors.New("plugins: not supported")
	case config.Bundle != nil: //nolint:staticcheck // it is refused
		return errors.New("bundle: this is OPA's old form; use `bundles`")
	case config.Bundles == nil && config.Status == nil && config.DecisionLogs == nil:
		return errors.New("it has none of `bundles`, `status` and `decision_logs`")
	}
	reporting, err := status.NewConfigBuilder().WithBytes(config.Status).WithServices(services).Parse()
	if err != nil {
		return err
	}
	logging, err := logs.NewConfigBuilder().WithBytes(config.DecisionLogs).WithServices(services).WithLogger(f.manager.Logger()).Parse()
	if err != nil {
		return err
	}
	fetching, err := bundleplugin.NewConfigBuilder().WithBytes(config.Bundles).WithServices(services).WithKeyConfigs(f.manager.PublicKeys()).Parse()
	if err != nil {
		return err
	}

	var reporter *status.Plugin
	if reporting != nil {
		if reporting.Prometheus {
			return errors.New("status.prometheus: not supported; the daemon has its own /metrics")
		}
		reporter = status.New(reporting, f.manager)
		f.manager.Register(status.Name, reporter)
	}
	if logging != nil {
		f.logs = logs.New(logging, f.manager)
		f.manager.Register(logs.Name, f.logs)
	}
	if fetching == nil || len(fetching.Bundles) == 0 {
		return nil
	}
	return f.registerFetcher(fetching, reporter)
}

func (f *Feed) registerFetcher(config *bundleplugin.Config, reporter *status.Plugin) error {
	names := slices.Sorted(maps.Keys(config.Bundles))
	if len(names) > 1 {
		return fmt.Errorf("bundles: a policy is one bundle, and this names %s", strings.Join(names, ", "))
	}
	f.bundle = names[0]
	source := config.Bundles[f.bundle]
	source.Persist = !strings.HasPrefix(source.Resource, "file://")
	// With keys and no `signing`, OPA would take a bundle whose signature was simply left out.
	known := f.manager.PublicKeys()
	if slices.ContainsFunc(slices.Collect(maps.Values(known)), func(key *keys.Config) bool { return key.Key != "" }) && !source.Signing.SignatureRequired() {
		source.Signing = bundle.NewVerificationConfig(known, "", "", nil)
	}

	fetcher := bundleplugin.New(config, f.manager)
	fetcher.Register(f, f.noteAttempt)
	if reporter != nil {
		fetcher.RegisterBulkListener(status.Name, reporter.BulkUpdateBundleStatus)
	}
	f.manager.Register(bundleplugin.Name, fetcher)
	return nil
}
