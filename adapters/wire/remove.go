package wire

import (
	"maps"
	"slices"
)

// A removal takes tools out of a request and leaves it valid.
type removal struct {
	*Request
	ed       editor
	denied   map[string]bool
	retained map[string]bool // denied, but a server insists on the definition
}

func (r *Request) removeTools(ed editor, names []string, applied *Applied) {
	if len(names) == 0 {
		return
	}
	m := removal{Request: r, ed: ed, denied: make(map[string]bool, len(names)), retained: map[string]bool{}}
	for _, name := range names {
		m.denied[name] = true
	}
	asked := maps.Clone(m.denied)
	m.denyServersByKind()
	if !m.anySite(func(s site) bool { return m.denied[s.name] }) {
		return
	}
	m.denyUncallable()
	if m.searchIsIdle() {
		m.denied[toolSearch] = true
	}
	m.retain()
	cut := m.cut(asked)
	m.narrowCallers()
	applied.ChoiceRelaxed = m.reconcileChoices()

	for _, s := range m.sites {
		if s.kind != "" && m.retained[s.name] {
			m.retained[s.kind] = true
		}
	}
	for _, name := range r.Tools() {
		if asked[name] && m.retained[name] {
			applied.Retained = append(applied.Retained, name)
		} else if asked[name] {
			applied.Removed = append(applied.Removed, Removed{Tool: name, Bytes: cut[name]})
		}
	}
}

func (m removal) anySite(matches func(site) bool) bool { return slices.ContainsFunc(m.sites, matches) }

func (m removal) goes(s site) bool { return m.denied[s.name] && !m.retained[s.name] }

// stays reports whether the site is a definition that will be sent.
func (m removal) stays(s site) bool { return s.use == defined && !m.goes(s) }

// retain picks the denied definitions without which a server answers 400. Where
// any would do it takes the first, which is the same in the next request.
func (m removal) retain() {
	for _, name := range m.referenced {
		if m.denied[name] {
			m.retained[name] = true
		}
	}

	// Bedrock rejects tool history that comes with no definition.
	if m.toolHistory && !m.anySite(m.stays) {
		// One that needs no other to go with it is best.
		m.require(func(s site) bool { return !s.deferred && !isSearch(s) })
		m.require(func(s site) bool { return !isSearch(s) })
		m.require(func(site) bool { return true })
	}

	if !m.anySite(func(s site) bool { return s.deferred && m.stays(s) }) {
		return
	}
	switch m.format {
	case Messages: // rejects a list in which every tool is deferred
		tools := m.root.get(keyTools)
		m.require(func(s site) bool { return !s.deferred && s.entry.parent() == tools })
	case Responses: // rejects deferred tools that nothing can load
		m.require(isSearch)
	case Chat:
	}
}

func isSearch(s site) bool { return s.entry.hasType(toolSearch) }

// searchIsIdle reports whether the edits leave a server-run tool_search with
// nothing to find. OpenAI rejects that, so it goes with the last deferred tool.
func (m removal) searchIsIdle() bool {
	return m.anySite(func(s site) bool { return isSearch(s) && !s.entry.get(keyExecution).equals("client") }) &&
		m.anySite(func(s site) bool { return s.deferred }) &&
		!m.anySite(func(s site) bool { return s.deferred && m.stays(s) })
}

// require sees to it that a matching definition stays, if there is one.
func (m removal) require(matches func(site) bool) {
	if m.anySite(func(s site) bool { return m.stays(s) && matches(s) }) {
		return
	}
	if i := slices.IndexFunc(m.sites, func(s site) bool { return s.use == defined && matches(s) }); i >= 0 {
		m.retained[m.sites[i].name] = true
	}
}

// cut drops the sites that go, and returns the bytes that saves for each tool, by the name that was asked for.
func (m removal) cut(asked map[string]bool) map[string]int {
	lists := map[value]bool{}
	for _, s := range m.sites {
		if m.goes(s) && s.use != bundled {
			m.dropEntry(s.entry)
			lists[s.entry.parent()] = true
		}
	}
	moved := map[value]int{}
	for list := range lists {
		moveMarkers(m.ed, list, moved)
	}

	saved := map[string]int{}
	for _, s := range m.sites {
		name := s.name
		if !asked[name] && asked[s.kind] {
			name = s.kind
		}
		switch {
		case s.use == bundled:
		case m.goes(s):
			saved[name] += int(s.entry.node().end-s.entry.node().lead) + len(",") - moved[s.entry]
		default:
			m.narrowSources(s.entry)
		}
	}
	return saved
}

// narrowSources edits the filters of Anthropic's web_fetch, which may name only tools that are sent.
func (m removal) narrowSources(entry value) {
	for filter := range definitionIn(entry).get(keyURLSources).children {
		for tool := range filter.get(keyTools).children {
			if !m.goes(site{name: nameOf(tool)}) || !m.ed.drop(tool) {
				continue
			}
			if m.ed.at(filter).replacement = `{"type":"none"}`; filter.hasType("except") {
				m.ed.at(filter).replacement = `{"type":"all"}`
			}
		}
	}
}

// dropEntry drops an element of a list, and whatever that leaves empty.
func (m removal) dropEntry(entry value) {
	if emptied := m.ed.drop(entry); !emptied {
		return
	}
	list := entry.parent()
	switch owner := list.parent(); {
	case owner == m.root:
		if list != m.history {
			m.ed.drop(list)
		}
	case owner.hasType("tool_search_output"): // it still answers its call
	case owner.has(keyOutputConfig): // a system message that still sets the effort
	default: // a namespace, an additional_tools item or a system message
		m.dropEntry(owner)
	}
}
