package tmpolicy.rules.tests_before_stop

import data.tmpolicy.lib.actions

remember contains {"key": "untested", "value": true} if {
	not _runs_tests
	actions.changes[_].zone == "workspace"
}

forget contains {"key": "untested"} if _runs_tests

deny_stop contains {"reason": "run the tests, since files have changed"} if data.graph.facts[input.session].untested

_runs_tests if actions.running({"make test*", "go test*", "npm test*", "pytest*"}[_])[0]
