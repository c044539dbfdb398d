package proxy

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

// harmlessPosts matches the endpoints that take a body but offer a model no tools. It allows no
// character at which some server might end the path.
var harmlessPosts = regexp.MustCompile(`^[\w./-]*/(` + strings.Join([]string{
	`embeddings|moderations|cancel`,
	`files|uploads(/[\w-]+/(parts|complete))?|vector_stores(/[\w-]+(/(search|file_batches))?)?`,
	`conversations(/[\w-]+(/items)?)?`,
	`images/(generations|edits|variations)|audio/(speech|transcriptions|translations)`,
	`alpha/search|alpha/(history|notes)/v\d+/\w+|memories/trace_summarize`, // Codex's web search, notes and memories
}, "|") + `)$`)

// route returns the format of a model request, or 0 for a request that may pass as it is. All else
// is refused, since batches, sockets and the paths of cloud platforms can carry model requests too.
func route(r *http.Request) (wire.Format, error) {
	format, isModel := wire.FormatOf(r.URL.Path)
	isPost := r.Method == http.MethodPost
	switch {
	case r.Header.Get("Origin") != "":
		return 0, &refusal{http.StatusForbidden, "the proxy does not serve web pages"}
	case strings.Contains(strings.ToLower(r.Header.Get("Upgrade")), "websocket"):
		return 0, &refusal{http.StatusUpgradeRequired, "the proxy does not carry WebSockets; send the request over HTTP"}
	case slices.Contains(strings.FieldsFunc(r.URL.Path, endsSegment), ".."):
		return 0, &refusal{http.StatusBadRequest, "the path leads out of the upstream's URL"}
	case isPost && isModel:
		return format, nil
	case isPost && harmlessPosts.MatchString(r.URL.Path):
		return 0, nil
	case r.ContentLength == 0 && slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodDelete}, r.Method):
		return 0, nil
	}
	return 0, &refusal{http.StatusNotFound, "the proxy cannot check this endpoint; it serves Messages, Chat Completions and Responses"}
}

func endsSegment(c rune) bool { return c == '/' || c == '\\' || c == ';' }
