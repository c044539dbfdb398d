package tmpolicy.rules.keep_edited_files

import data.tmpolicy.lib.tools

remember contains {"key": concat("", ["edited:", path]), "value": path} if {
	input.type == "tool.call"
	tools.canonical(input.tool) in {"edit", "write", "patch"}
	some path in input.paths
}

keep contains {"id": "edited", "text": sprintf("Files edited so far: %s", [concat(", ", paths)])} if {
	input.type == "compaction"
	paths := {path |
		some id in array.concat([input.session], data.graph.descendants[input.session])
		some key, path in data.graph.facts[id]
		startswith(key, "edited:")
	}
	count(paths) > 0
}
