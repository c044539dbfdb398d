package actions

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// fetch reports a URL. A file: URL is a read.
func (a *analysis) fetch(address string, at site) {
	if address = strings.TrimSpace(address); address == "" || !a.spend(fileCost+len(address)) {
		return
	}
	if name, ok := filePath(address); ok {
		a.file(word{text: name}, table.Read, at)
		return
	}
	if h, _, adrift := a.leadingHole(address); adrift {
		a.unknown(Action{Why: WhyTarget, Access: KindFetch, By: at.by, FromInput: h.fromInput})
		return
	}
	if scheme, _, ok := strings.Cut(address, "://"); !ok || strings.ContainsAny(scheme, "/?#") {
		if strings.HasPrefix(address, ":") { // httpie's short form
			address = "localhost" + address
		}
		address = "http://" + address
	}
	host := hostOf(address)
	if hasHole(host) {
		a.unknown(Action{Why: WhyTarget, Access: KindFetch, By: at.by})
	}
	action := Action{Kind: KindFetch, URL: starred(address), Computed: hasHole(address), Loopback: isLoopback(host), By: at.by, Guessed: at.guessed}
	if !onlyHoles(host) && a.isNew(fileKey{kind: KindFetch, path: action.URL, by: at.by}) {
		a.Actions = append(a.Actions, action)
	}
}

func filePath(address string) (name string, ok bool) {
	if len(address) < 6 || !strings.EqualFold(address[:6], "file:/") {
		return "", false
	}
	name = address[5:]
	if rest, ok := strings.CutPrefix(name, "//"); ok {
		name = rest
		if !disk.IsWindows(rest) {
			name = rest[strings.IndexByte(rest+"/", '/'):]
		}
	}
	name = name[:strings.IndexAny(name+"?", "?#")]
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	if name != "" && disk.IsWindows(name[1:]) {
		name = name[1:]
	}
	return name, true
}

// hostOf reads a URL by hand, since url.Parse refuses holes in a port and much that curl accepts.
func hostOf(address string) string {
	_, host, _ := strings.Cut(address, "://")
	host = host[:strings.IndexAny(host+"/", "/?#")]
	if strings.Contains(host, `\`) { // clients disagree on where such a host ends
		return host
	}
	host = host[strings.LastIndexByte(host, '@')+1:]
	if inner, ok := strings.CutPrefix(host, "["); ok {
		host, _, _ = strings.Cut(inner, "]")
		return host
	}
	host, _, _ = strings.Cut(host, ":")
	return strings.ToLower(host)
}

func isLoopback(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost") && !hasHole(host) && !strings.Contains(host, `\`)
}
