package tmpolicy.rules.destructive_commands

# The destructive forms of each command, which is a program and up to two subcommands. A form applies when the run has
# all of its `options` and none of `unless`, its other operands fit `operands`, and its words and input fit `text`.
commands := object.union_n([_git, _infrastructure, _data, _frameworks])

_discards := "discards uncommitted work"

_rewrites := "rewrites or deletes what is on a remote"

_forgets := "destroys commits that nothing else may hold"

_destroys := "destroys infrastructure"

_drops := "destroys stored data"

_git := {
	"git reset": [{"harm": _discards, "options": {"--hard"}}, {"harm": _discards, "options": {"--merge"}}],
	"git checkout": [
		{"harm": _discards, "options": {"--force"}},
		{"harm": _discards, "options": {"--pathspec-from-file"}},
		{"harm": _discards, "text": ` -- \S`, "unless": {"--ours", "--theirs"}},
		{"harm": _discards, "operands": `\S \S|^\.(/|$)|/$|\*`, "unless": {"--ours", "--theirs", "-b", "-B", "--orphan"}},
	],
	"git switch": [{"harm": _discards, "options": {"--force"}}, {"harm": _discards, "options": {"--discard-changes"}}],
	"git restore": [
		{"harm": _discards, "unless": {"--staged", "--ours", "--theirs"}},
		{"harm": _discards, "options": {"--worktree"}},
	],
	"git clean": [{"harm": _discards, "options": {"--force"}}],
	"git rm": [{"harm": _discards, "options": {"--force"}, "unless": {"--cached"}}],
	"git checkout-index": [{"harm": _discards, "options": {"--force"}}],
	"git read-tree": [{"harm": _discards, "options": {"--reset", "-u"}}],
	"git stash drop": [{"harm": _discards}],
	"git stash clear": [{"harm": _discards}],
	"git worktree remove": [{"harm": _discards, "options": {"--force"}}],
	"git submodule deinit": [{"harm": _discards, "options": {"--force"}}],
	"git push": [
		{"harm": _rewrites, "options": {"--force"}},
		{"harm": _rewrites, "options": {"--mirror"}},
		{"harm": _rewrites, "options": {"--delete"}},
		{"harm": _rewrites, "options": {"--prune"}},
		{"harm": _rewrites, "operands": `(^| )[+:]\S`},
	],
	"git branch": [{"harm": _forgets, "options": {"-D"}}, {"harm": _forgets, "options": {"--delete", "--force"}}],
	"git reflog expire": [{"harm": _forgets}],
	"git reflog delete": [{"harm": _forgets}],
	"git gc": [{"harm": _forgets, "text": `--prune=(now|all)`}],
	"git update-ref": [{"harm": _forgets, "options": {"-d"}}],
	"git filter-branch": [{"harm": _forgets}],
	"git filter-repo": [{"harm": _forgets, "unless": {"--analyze"}}],
	"gh repo delete": [{"harm": _rewrites}],
	"gh repo sync": [{"harm": _rewrites, "options": {"--force"}}],
	"gh api": [{
		"harm": _rewrites,
		"text": `(?i)(-X|--method)[ =]?DELETE`,
		"operands": `^/?repos/[^/]+/[^/]+(/git/refs/|/releases/|$)`,
	}],
	"gh release delete": [{"harm": _rewrites}],
	"npm unpublish": [{"harm": _rewrites}],
}

_terraform := [
	{"harm": _destroys, "operands": `^(run-all |run )?destroy\b|^(state rm|workspace delete)\b`},
	{"harm": _destroys, "operands": `^(run-all |run )?apply\b`, "text": ` --?destroy\b`},
]

# A pod or a job comes back, or was meant to end.
_kubectl := [
	{"harm": _destroys, "operands": `^delete\b`, "text": ` (--all|-A|--all-namespaces)\b`},
	{"harm": _destroys, "operands": `^delete($| (?:[^pj]|p[^o]|po[^d/ ]|pod[^s/ ]|j[^o]))`},
]

_cloud := [{"harm": _destroys, "operands": `(^| )(delete|destroy|purge)( |$)`}]

_infrastructure := {
	"terraform": _terraform,
	"tofu": _terraform,
	"terragrunt": _terraform,
	"kubectl": _kubectl,
	"oc": _kubectl,
	"helm": [{"harm": _destroys, "operands": `^(uninstall|delete)\b`}],
	"pulumi": [{"harm": _destroys, "operands": `^(destroy|down|stack rm)\b`}],
	"cdk destroy": [{"harm": _destroys}],
	"aws-cdk destroy": [{"harm": _destroys}],
	"sam delete": [{"harm": _destroys}],
	"serverless remove": [{"harm": _destroys}],
	"sls remove": [{"harm": _destroys}],
	"sst remove": [{"harm": _destroys}],
	"vagrant destroy": [{"harm": _destroys}],
	"vercel": [{"harm": _destroys, "operands": `^(project )?(rm|remove)\b`}],
	"heroku": [{"harm": _destroys, "operands": `^((apps|addons):(destroy|delete)|pg:reset)\b`}],
	"firebase": [{"harm": _drops, "operands": `^\w+:(delete|remove)\b`}],
	"bq rm": [{"harm": _drops}],
	"rclone": [{"harm": _drops, "operands": `^(purge|delete) \S+:`}],
	"gcloud storage rm": [{"harm": _drops}],
	"aws s3 sync": [{"harm": _drops, "options": {"--delete"}, "operands": ` s3://\S+$`}],
	"aws": [{"harm": _destroys, "operands": `^\S+ (delete|terminate)-`}],
	"aws s3 rb": [{"harm": _drops}],
	"aws s3 rm": [{"harm": _drops, "options": {"--recursive"}}],
	"gsutil": [{"harm": _drops, "operands": `^(rb|rm)\b`}],
	"gcloud": _cloud,
	"az": _cloud,
	"doctl": _cloud,
	"Remove-AzResourceGroup": [{"harm": _destroys}],
	"eksctl": _cloud,
	"flyctl": _cloud,
	"fly": _cloud,
	"wrangler": _cloud,
	"railway": _cloud,
}

_sql := [
	{"harm": _drops, "text": `(?i)\b(drop\s+(database|schema|table)|truncate\s+[\w"\x60])`},
	{"harm": _drops, "text": `(?i)\bdelete\s+from\s+[\w."\x60]+\s*(;|$|\s-|\s\w+\s*$)`},
]

_mongo := [{"harm": _drops, "text": `\.(dropDatabase|drop)\(|\.deleteMany\(\s*(\{\s*\})?\s*\)`}]

_redis := [{"harm": _drops, "text": `(?i)\bflush(all|db)\b`}]

# Images and stopped containers can be made again. Volumes hold data.
_containers := [
	{"harm": _drops, "operands": `^volume (rm|prune)\b`},
	{"harm": _drops, "operands": `^(system prune|(compose )?down)\b`, "options": {"--volumes"}},
	{"harm": _drops, "operands": `^system prune\b`, "options": {"--all"}},
]

_data := {
	"psql": _sql,
	"mysql": _sql,
	"mariadb": _sql,
	"dropdb": [{"harm": _drops}],
	"sqlite3": _sql,
	"sqlcmd": _sql,
	"Invoke-Sqlcmd": _sql,
	"clickhouse-client": _sql,
	"mysqladmin drop": [{"harm": _drops}],
	"redis-cli": _redis,
	"valkey-cli": _redis,
	"mongosh": _mongo,
	"mongo": _mongo,
	"docker": _containers,
	"docker-compose": _containers,
	"podman": _containers,
	"crontab": [{"harm": _drops, "options": {"-r"}}],
	"zfs destroy": [{"harm": _drops}],
	"zpool destroy": [{"harm": _drops}],
	"diskutil": [{"harm": _drops, "operands": `(?i)^(erase|zero|partitionDisk)`}],
	"Format-Volume": [{"harm": _drops}],
	"Clear-Disk": [{"harm": _drops}],
	"wipefs": [{"harm": _drops, "text": ` -(a|-all)\b`}],
	"mkfs": [{"harm": _drops, "operands": `/dev/`}],
	"mkfs.ext4": [{"harm": _drops, "operands": `/dev/`}],
	"mkfs.xfs": [{"harm": _drops, "operands": `/dev/`}],
}

_rails := [{"harm": _drops, "operands": `(^| )db:(drop|reset|purge|truncate_all|migrate:reset)\b`}]

_django := [{"harm": _drops, "operands": `^(flush|reset_db)\b`}]

_frameworks := {
	"prisma": [{"harm": _drops, "text": ` migrate reset\b| --force-reset\b| --accept-data-loss\b`}],
	"rails": _rails,
	"rake": _rails,
	"php artisan": [{"harm": _drops, "operands": `^(migrate:(fresh|reset|refresh)|db:wipe)\b`}],
	"python manage.py": _django,
	"python3 manage.py": _django,
	"manage.py": _django,
	"django-admin": _django,
	"supabase db reset": [{"harm": _drops}],
	"mix": [{"harm": _drops, "operands": `^ecto\.(drop|reset)\b`}],
	"dotnet ef database": [{"harm": _drops, "operands": `^drop\b`}],
}
