package tmpolicy.rules.secrets

# Each pattern starts with plain text, so that a result is searched for that, and the expression seldom has to run.
table := array.flatten([_tokens, _private_key, _url_password, _settings])

_tokens := [
	{"label": "AWS access key", "pattern": `\bAKIA[A-Z2-7]{16}\b`},
	{"label": "AWS access key", "pattern": `\bASIA[A-Z2-7]{16}\b`},
	{"label": "AWS secret key", "pattern": `_secret_access_key *= *(?P<secret>[A-Za-z0-9/+]{40})`},
	{"label": "AWS secret key", "pattern": `SecretAccessKey\\?": *\\?"(?P<secret>[A-Za-z0-9/+]{40})`},
	{"label": "Azure storage key", "pattern": `AccountKey=(?P<secret>[A-Za-z0-9+/]{86}==)`},
	{"label": "GitHub token", "pattern": `\bgh[pousr]_[A-Za-z0-9]{36,}`},
	{"label": "GitHub token", "pattern": `\bgithub_pat_\w{50,}`},
	{"label": "GitLab token", "pattern": `\bglpat-[\w.-]{19,}\w`},
	{"label": "Google API key", "pattern": `\bAIza[\w-]{35}`},
	{"label": "Google token", "pattern": `\bya29\.[\w.-]{40,}`},
	{"label": "Hugging Face token", "pattern": `\bhf_[A-Za-z0-9]{34}\b`},
	{"label": "JSON web token", "pattern": `\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}`},
	{"label": "model API key", "pattern": `\bsk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{32,}|[A-Za-z0-9]{32,})`},
	{"label": "npm token", "pattern": `\bnpm_[A-Za-z0-9]{36}\b`},
	{"label": "PyPI token", "pattern": `\bpypi-AgE[\w-]{50,}`},
	{"label": "SendGrid key", "pattern": `\bSG\.[\w-]{22}\.[\w-]{43}`},
	{"label": "Slack token", "pattern": `\bxox[abeprs]-\d[A-Za-z0-9-]{18,}`},
	{"label": "Slack webhook", "pattern": `hooks\.slack\.com/services/(?P<secret>T\w+/B\w+/\w{20,})`},
	{"label": "Stripe key", "pattern": `k_live_(?P<secret>[A-Za-z0-9]{20,})`},
	{"label": "Vault token", "pattern": `\bhvs\.[\w-]{24,}`},
]

# The body goes, up to the last line or the end of a text that was cut. Code that only names the header stays.
_private_key := {
	"label": "private key",
	"pattern": concat("", [
		`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`,
		`(?P<secret>[^)]{0,160}?[A-Za-z0-9+/]{60}(?s:.*?))(?:-----END|\z)`,
	]),
}

_url_password := {
	"label": "password in a URL",
	"pattern": `://[^\s/:@"'\\]*:(?P<secret>[^\s/@"'$<{\[\\]{3,})@`,
	"unless": `(?i)^((my|your)?_?(pass(word|wd)?|pwd|secret|token)|postgres|root|admin|test|guest|user|changeme|bar|%\w)$`,
}

# A line of a .env file or of `env`, whose name is in capitals and has one of these words.
_settings := [row |
	some word in ["SECRET", "TOKEN", "PASS", "_KEY", "APIKEY", "_PWD"]
	row := {
		"label": "secret setting",
		"pattern": concat("", [word, `[A-Z0-9_]*=\\?["']?(?P<secret>[^\s"'\x60$<{\[(\\][^\s"'\x60(\\]{7,})`, _end_of_line]),
		"unless": _plain_value,
	}
]

_end_of_line := `(?m:\\?["']|\\[nr]|\s|$)`

# Words, names, numbers, paths, URLs and what is plainly to be filled in.
_plain_value := concat("|", [
	`^[a-z_.:,;)-]+$|^[A-Z_,;)-]+$|^\D{0,15}$|^[\d.,]{0,15}$`,
	`^[A-Za-z_]\w*(\.[A-Za-z_]+\d?)+[,;)]*$`,
	`^[.~]*/[\w./-]+$|^\w+://|^pk_`,
	`(?i:example|change.?me|your|dummy|placeholder|replace|^test|^fake|^dev)`,
])
