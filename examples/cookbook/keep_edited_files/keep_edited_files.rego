package tmpolicy.rules.keep_edited_files

import data.tmpolicy.lib.actions

remember contains {"key": concat("", ["edited:", file.path]), "value": file.path} if {
	input.type == "tool.call"
	some file in actions.changing("./**")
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
