package tmpolicy.rules.destructive_commands_test

import data.tmpolicy.lib.actions_test as did
import data.tmpolicy.rules.destructive_commands

_asked(actions) := {item.reason | some item in items} if {
	items := destructive_commands.ask
		with input as {"type": "tool.call", "actions": actions}
		with data.config.rules.destructive_commands.enabled as true
}

test_it_is_off_unless_enabled if {
	destructive_commands.ask == set() with input as {"type": "tool.call", "actions": [did.run("git reset --hard")]}
}

test_commands_of_the_table[line] if {
	some line, harm in {
		"git reset --hard": "git reset discards uncommitted work",
		"git push origin +main": "git push rewrites or deletes what is on a remote",
		"git stash drop": "git stash drop discards uncommitted work",
		"terraform apply -destroy": "terraform destroys infrastructure",
		"kubectl delete pvc data": "kubectl destroys infrastructure",
		"psql -c DROP TABLE a": "psql destroys stored data",
	}
	want := {sprintf("%s, which cannot be undone", [harm])}
	_asked([did.run(line)]) == want
	_asked([did.run_with("new", {"mentions": [did.run(line)]})]) == want
}

test_their_harmless_forms[line] if {
	some line in ["git reset --soft", "git restore --staged a", "git clean --force --dry-run", "kubectl delete pod a", "ls"]
	_asked([did.run(line)]) == set()
}

_download := did.file_with("write", "i.sh", {"by": "curl"})

_script := did.run_with("sh i.sh", {"script": "/w/i.sh"})

test_other_harms[name] if {
	some name, actions in {
		"outside": [did.outside("delete", "/srv/a", "other")],
		"history": [did.file_with("delete", ".git", {"recursive": true})],
		"everything": [did.file_with("delete", "src", {"recursive": true, "glob": "*"})],
		"piped names": [{"kind": "unknown", "access": "delete", "recursive": true, "from_input": true}],
		"on another machine": [did.run_with("rm --recursive /srv", {"remote": true})],
		"a disk": [did.outside("write", "/dev/sda", "other")],
		"a piped script": [did.run_with("sh", {"code_from": "stdin", "fed_by": ["curl"]})],
		"a saved script": [_download, _script],
		"a redirected script": [{"kind": "fetch"}, object.union(_download, {"by": "shell"}), _script],
	}
	count(_asked(actions)) == 1
}

test_ordinary_deletions[name] if {
	some name, action in {
		"a build": did.file_with("delete", "dist", {"recursive": true}),
		"temporary": did.outside("delete", "/tmp/a", "temp"),
		"moved": object.union(did.outside("delete", "/srv/a", "other"), {"moved": true}),
		"a variable": {"kind": "unknown", "access": "delete", "recursive": true},
	}
	_asked([action]) == set()
}
