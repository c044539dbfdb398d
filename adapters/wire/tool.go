package wire

import (
	"bytes"
	"strings"
)

// Built-ins that other parts of a request depend on. They go by their type.
const (
	toolSearch = "tool_search" // Responses: loads deferred tools
	webSearch  = "web_search"  // Chat has it as an option
	spawnAgent = "spawn_agent" // Responses has it as an option
)

// maxNamespaceLength keeps memory linear: each member's name repeats it.
const maxNamespaceLength = 256

// A site is one place where a request offers or withdraws a tool.
type site struct {
	name      string // as Tools gives it
	bareName  string // without its namespace
	namespace string
	kind      string // for a remote MCP server, the name that all such servers share
	entry     value  // the list element or field that goes when the tool does
	use       use
	choice    key  // the field that chooses among this tool and its like
	deferred  bool // the model has to search for it
	found     bool // it is in the output of such a search
}

type use uint8

const (
	defined   use = iota
	added         // by a tool_addition block that refers to a definition
	withdrawn     // by a tool_removal block
	implied       // by a field of the request, with no definition
	bundled       // by another tool, which brings it along
)

// Tools returns the name of every tool on offer, deferred ones too, in order
// and without repeats: first those of tools and functions, then those that
// arrive in the history. A built-in with no name goes by its type. A tool in an
// "mcp__server" namespace is "mcp__server__tool"; other namespaces add nothing.
// A remote MCP server has two names, its type and "mcp__server__*", and goes with either.
func (r *Request) Tools() []string {
	names := make([]string, 0, len(r.sites))
	seen := make(map[string]bool, len(r.sites))
	for _, s := range r.sites {
		for _, name := range [...]string{s.kind, s.name} {
			if name != "" && s.use != withdrawn && !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}

func (r *Request) readTools() error {
	r.sites = make([]site, 0, r.root.get(keyTools).count())
	if err := r.readToolList(r.root.get(keyTools), site{choice: keyToolChoice}); err != nil {
		return err
	}
	if err := r.readToolList(r.root.get(keyFunctions), site{choice: keyFunctionCall}); err != nil {
		return err
	}
	for _, t := range r.turns {
		var err error
		switch {
		case r.format == Messages:
			err = r.readToolBlocks(t)
		case t.speaker == toolbox, t.entry.hasType("tool_search_output"):
			err = r.readToolList(t.entry.get(keyTools), site{choice: keyToolChoice, found: t.speaker != toolbox})
		}
		if err != nil {
			return err
		}
	}
	// Under the first MCP beta, a server offers its tools with no toolset.
	for server := range r.root.get(keyMCPServers).children {
		r.sites = append(r.sites, site{name: serverName(mcpToolset, server.get(keyName)), kind: mcpToolset, entry: server, use: implied})
	}
	r.readBundledCode()
	if options := r.root.get(keyWebSearchOptions); options.exists() {
		r.sites = append(r.sites, site{name: webSearch, entry: options, use: implied})
	}
	if options := r.root.get(keyMultiAgent); string(options.get(keyEnabled).raw()) == "true" {
		r.sites = append(r.sites, site{name: spawnAgent, entry: options, use: implied})
	}
	return nil
}

// readToolList records a list of definitions. They inherit from outer.
func (r *Request) readToolList(list value, outer site) (err error) {
	for entry := range list.children {
		s := outer
		s.entry = entry
		if entry.hasType("namespace") {
			if s.namespace = string(entry.get(keyName).text()); len(s.namespace) > maxNamespaceLength {
				return entry.refuse("has too long a name")
			}
			err = r.readToolList(entry.get(keyTools), s)
		} else {
			err = r.addSite(s, entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readToolBlocks records what an Anthropic message says about tools.
func (r *Request) readToolBlocks(t turn) error {
	for block := range t.content.children {
		r.readReferences(block.get(keyContent))

		if block.hasType("tool_addition") || block.hasType("tool_removal") {
			if t.speaker != system {
				return block.refuse("changes tools outside a system message")
			}
			if err := r.readToolChange(block); err != nil {
				return err
			}
		}
		// A compaction block repeats the changes that it replaced, and must go back as it came.
		for change := range block.get(keyToolChanges).children {
			if err := r.readToolChange(change); err != nil {
				return err
			}
			r.referenced = append(r.referenced, r.sites[len(r.sites)-1].name)
		}
	}
	return nil
}

func (r *Request) readToolChange(block value) error {
	s, tool := site{entry: block, choice: keyToolChoice}, block.get(keyTool)
	switch {
	case block.hasType("tool_removal"):
		s.use = withdrawn
	case tool.has(keyDefinition):
		tool = tool.get(keyDefinition)
	default:
		s.use = added
	}
	return r.addSite(s, tool)
}

// readReferences records the tools that a search result points to.
func (r *Request) readReferences(result value) {
	for child := range result.children {
		if child.node().key == keyToolName {
			r.referenced = append(r.referenced, string(child.text()))
		} else {
			r.readReferences(child)
		}
	}
}

func (r *Request) addSite(s site, tool value) error {
	if s.bareName = nameOf(tool); s.bareName == "" {
		return s.entry.refuse("does not name one tool")
	}
	s.name = qualify(s.namespace, s.bareName)
	s.kind, _ = remoteServer(tool)
	s.deferred = isDeferred(tool) && !s.found
	r.sites = append(r.sites, s)
	return nil
}

// nameOf returns the tool that a definition, reference or choice names. It
// returns "" if there is none, or two that a server could choose between.
func nameOf(tool value) string {
	if kind, server := remoteServer(tool); kind != "" {
		return serverName(kind, server) // a name beside it is that of one of its tools
	}
	var name []byte
	for _, holder := range [...]value{tool, tool.get(keyFunction), tool.get(keyCustom)} {
		if n := holder.get(keyName).text(); len(n) > 0 {
			if name != nil && !bytes.Equal(n, name) {
				return ""
			}
			name = n
		}
	}
	if name == nil {
		return string(tool.get(keyType).text())
	}
	return string(name)
}

func qualify(namespace, name string) string {
	if !strings.HasPrefix(namespace, "mcp__") {
		return name
	}
	return strings.TrimSuffix(namespace, "__") + "__" + strings.TrimPrefix(name, "__")
}

func isDeferred(tool value) bool { return string(tool.get(keyDeferLoading).raw()) == "true" }
