package wire

// reconcileChoices makes tool_choice and Chat's older function_call agree with
// the tools that are left. It reports whether a demand for a call was given up.
func (m removal) reconcileChoices() (relaxed bool) {
	tools, functions := m.reconcile(keyToolChoice), m.reconcile(keyFunctionCall)
	return tools || functions
}

func (m removal) reconcile(k key) (relaxed bool) {
	var affected, defines, callable bool
	for _, s := range m.sites {
		if s.choice == k {
			affected = affected || m.denied[s.name]
			defines = defines || m.stays(s)
			callable = callable || s.use == defined && !m.denied[s.name]
		}
	}

	choice := m.root.get(k)
	switch {
	case !affected:
		return false
	case !defines:
		m.ed.drop(m.root.member(k))
		if k == keyToolChoice {
			m.ed.drop(m.root.member(keyParallelToolCalls))
		}
	case !callable:
		m.forbidCalls(k)
	case choice.hasType("allowed_tools"):
		if emptied := m.narrow(allowance(choice).get(keyTools)); !emptied {
			return false
		}
		m.forbidCalls(k)
	case choice.is(kindObject) && demandsCall(choice) && m.lostNames()[chosenName(choice)]:
		m.unforce(choice)
	default:
		return false
	}
	return demandsCall(choice)
}

// narrow drops the lost tools from a list of allowed ones.
func (m removal) narrow(allowed value) (emptied bool) {
	lost := m.lostNames()
	for entry := range allowed.children {
		if lost[chosenName(entry)] {
			emptied = m.ed.drop(entry)
		}
	}
	return emptied
}

// lostNames returns the names by which a choice can mean only denied tools. It
// may use a tool's full name, its bare name or its namespace.
func (m removal) lostNames() map[string]bool {
	lost := map[string]bool{}
	for _, s := range m.sites {
		for _, name := range [...]string{s.name, s.bareName, s.namespace, s.kind} {
			if soFar, seen := lost[name]; name != "" && (soFar || !seen) {
				lost[name] = m.denied[s.name]
			}
		}
	}
	return lost
}

func (m removal) forbidCalls(k key) {
	switch {
	case modeOf(m.root.get(k)) == "none":
	case m.format == Messages:
		m.ed.set(m.root, k, `{"type":"none"}`)
	default:
		m.ed.set(m.root, k, `"none"`)
	}
}

// unforce turns the choice of one tool into the model's own choice.
func (m removal) unforce(choice value) {
	if m.format != Messages {
		m.ed.at(choice).replacement = `"auto"`
		return
	}
	// Edited in place, to keep disable_parallel_tool_use.
	m.ed.set(choice, keyType, `"auto"`)
	m.ed.drop(choice.member(keyName))
}

func chosenName(choice value) string {
	return qualify(string(choice.get(keyNamespace).text()), nameOf(choice))
}

func demandsCall(choice value) bool {
	mode := modeOf(choice)
	return choice.exists() && mode != "auto" && mode != "none"
}

// modeOf returns "auto", "none", or something else that asks for a call.
func modeOf(choice value) string {
	switch {
	case choice.hasType("allowed_tools"):
		choice = allowance(choice).get(keyMode)
	case choice.is(kindObject):
		choice = choice.get(keyType)
	}
	return string(choice.text())
}

// allowance returns the object with the mode and tools of an allowed_tools
// choice. Chat nests it, and Responses does not.
func allowance(choice value) value {
	if nested := choice.get(keyAllowedTools); nested.exists() {
		return nested
	}
	return choice
}
