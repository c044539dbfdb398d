package wire

import "strings"

// A tool's allowed_callers says whether the model may call it directly, or from code that the provider runs.
const (
	codeExecution = "code_execution"            // Messages: the code tool, and the start of its types and callers
	programTool   = "programmatic_tool_calling" // Responses: the code tool
	programCaller = "programmatic"

	directCaller = "direct"
	onlyDirect   = `["` + directCaller + `"]`

	// From this version on, Anthropic's web tools filter their results with code, unless they are only called directly.
	firstVersionWithCode = "20260209"
)

// readBundledCode offers the code execution that a web tool brings, so that a policy can deny it.
func (r *Request) readBundledCode() {
	for _, s := range r.sites {
		if tool := definitionIn(s.entry); s.use == defined && bringsCode(tool) {
			r.sites = append(r.sites, site{name: codeExecution, entry: tool, use: bundled})
		}
	}
}

func bringsCode(tool value) bool {
	toolType := string(tool.get(keyType).text())
	version, isWeb := strings.CutPrefix(toolType, "web_search_")
	if !isWeb {
		version, isWeb = strings.CutPrefix(toolType, "web_fetch_")
	}
	// OpenAI's types start alike, as in web_search_preview and web_search_2025_08_26.
	if !isWeb || strings.Trim(version, "0123456789") != "" || version < firstVersionWithCode {
		return false
	}
	for caller := range tool.get(keyAllowedCallers).children {
		if !caller.equals(directCaller) {
			return true
		}
	}
	return tool.get(keyAllowedCallers).count() == 0
}

// callerTool returns the name of the code tool behind an entry of allowed_callers, or "".
func callerTool(caller value) string {
	switch name := string(caller.text()); {
	case name == programCaller:
		return programTool
	case strings.HasPrefix(name, codeExecution):
		return codeExecution
	}
	return ""
}

// denyUncallable denies the tools that only a denied code tool could call. A web tool can do without its code.
func (m removal) denyUncallable() {
	for _, s := range m.sites {
		tool := definitionIn(s.entry)
		callers, lost := tool.get(keyAllowedCallers), 0
		for caller := range callers.children {
			if name := callerTool(caller); name != "" && m.denied[name] {
				lost++
			}
		}
		if s.use == defined && lost > 0 && lost == callers.count() && !bringsCode(tool) {
			m.denied[s.name] = true
		}
	}
}

// narrowCallers takes the code tools that go out of the allowed_callers of the tools that stay.
func (m removal) narrowCallers() {
	for _, s := range m.sites {
		if !m.stays(s) {
			continue
		}
		tool := definitionIn(s.entry)
		if bringsCode(tool) && m.goes(site{name: codeExecution}) {
			m.ed.set(tool, keyAllowedCallers, onlyDirect)
			continue
		}
		for caller := range tool.get(keyAllowedCallers).children {
			// A list is emptied only in a definition that the history needs, and may not be sent empty.
			if name := callerTool(caller); name != "" && m.goes(site{name: name}) && m.ed.drop(caller) {
				m.ed.set(tool, keyAllowedCallers, onlyDirect)
			}
		}
	}
}
