package org

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/natefinch/atomic"

	"github.com/tmpolicy/tmpolicy/internal/org/site"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/rules"
)

const recordFormat = 1

// record is the last policy that was in force. site.FailsOpen reads it too.
type record struct {
	Format    int                `json:"format"`
	Site      site.Site          `json:"site"`
	Name      string             `json:"name,omitempty"`
	OnFailure string             `json:"on_failure,omitempty"`
	Source    *policyfile.Source `json:"source,omitzero"`

	// compiled says that policy is all that will come of Source.
	compiled bool
	policy   *rules.Policy
}

func readRecord(options Options) (stored record) {
	if options.Home == "" {
		return stored
	}
	text, err := os.ReadFile(options.Home.File(site.RecordName))
	if errors.Is(err, fs.ErrNotExist) {
		return stored
	}
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if err == nil && stored.Format != recordFormat {
		err = fmt.Errorf("it has format %d, and this build reads %d", stored.Format, recordFormat)
	}
	if err != nil {
		options.Logger.Error("cannot read the stored policy", "file", options.Home.File(site.RecordName), "error", err)
		return record{Source: &policyfile.Source{}, compiled: true} // there was a layer, so there must not be none
	}
	return stored
}

func (l *Layer) lastGood() *rules.Policy {
	if r := &l.record; r.Source != nil && !r.compiled {
		var err error
		if r.policy, err = rules.Compile(*r.Source); err != nil {
			l.options.Logger.Error("the stored policy does not load", "error", err)
		}
		r.compiled = true
	}
	return l.record.policy
}

func (l *Layer) keepPolicy(name string, policy *rules.Policy) {
	if policy == l.record.policy && name == l.record.Name {
		return
	}
	data, _ := policy.Source.Data() // it has compiled
	config, _ := data["config"].(map[string]any)
	onFailure, _ := config["on_failure"].(string)
	l.keep(record{Site: l.record.Site, Name: name, OnFailure: strings.ToLower(onFailure), Source: &policy.Source, compiled: true, policy: policy})
}

func (l *Layer) keep(next record) {
	if next.Format = recordFormat; next == l.record {
		return
	}
	l.record = next
	if l.options.Offline || l.options.Home == "" {
		return
	}
	if err := l.writeRecord(); err != nil {
		l.options.Logger.Error("cannot store the policy", "error", err)
	}
}

func (l *Layer) writeRecord() error {
	file := l.options.Home.File(site.RecordName)
	if l.record.Source == nil && l.record.Site == (site.Site{}) {
		return os.RemoveAll(file)
	}
	text, err := json.Marshal(l.record, json.Deterministic(true))
	if err != nil {
		return err
	}
	if old, _ := os.ReadFile(file); bytes.Equal(old, text) {
		return nil
	}
	return atomic.WriteFile(file, bytes.NewReader(text))
}
