package tmpolicy.rules.secrets

# Each pattern starts with plain text, so that a result is searched for that, and the expression seldom has to run.
table := array.flatten([_tokens, _private_key, _url_password, _passwords, _settings, _named])

_tokens := [
	{"label": "age key", "pattern": `AGE-SECRET-KEY-1[A-Z0-9]{58}`},
	{"label": "AWS access key", "pattern": `\bAKIA[A-Z2-7]{16}\b`},
	{"label": "AWS access key", "pattern": `\bASIA[A-Z2-7]{16}\b`},
	{"label": "AWS secret key", "pattern": `_secret_access_key *= *(?P<secret>[A-Za-z0-9/+]{40})`},
	{"label": "AWS secret key", "pattern": `SecretAccessKey\\?": *\\?"(?P<secret>[A-Za-z0-9/+]{40})`},
	{"label": "Azure storage key", "pattern": `AccountKey=(?P<secret>[A-Za-z0-9+/]{86}==)`},
	{"label": "DigitalOcean token", "pattern": `\bdop_v1_[0-9a-f]{64}`},
	{"label": "Discord webhook", "pattern": `discord\.com/api/webhooks/\d+/(?P<secret>[\w-]{60,})`},
	{"label": "Docker token", "pattern": `\bdckr_pat_[\w-]{27,}`},
	{"label": "GitHub token", "pattern": `\bgh[pousr]_[A-Za-z0-9]{36,}`},
	{"label": "GitHub token", "pattern": `\bgithub_pat_\w{50,}`},
	{"label": "GitLab token", "pattern": `\bglpat-[\w.-]{19,}\w`},
	{"label": "Google API key", "pattern": `\bAIza[\w-]{35}`},
	{"label": "Google client secret", "pattern": `\bGOCSPX-[\w-]{28}`},
	{"label": "Google token", "pattern": `\bya29\.[\w.-]{40,}`},
	{"label": "Hugging Face token", "pattern": `\bhf_[A-Za-z0-9]{34}\b`},
	{"label": "JSON web token", "pattern": `\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}`},
	{"label": "model API key", "pattern": `\bsk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{32,}|[A-Za-z0-9]{32,})`},
	{"label": "model API key", "pattern": `\bgsk_[A-Za-z0-9]{48,}`},
	{"label": "npm token", "pattern": `\bnpm_[A-Za-z0-9]{36}\b`},
	{"label": "PyPI token", "pattern": `\bpypi-AgE[\w-]{50,}`},
	{"label": "SendGrid key", "pattern": `\bSG\.[\w-]{22}\.[\w-]{43}`},
	{"label": "Slack token", "pattern": `\bxox[abeprs]-\d[A-Za-z0-9-]{18,}`},
	{"label": "Slack token", "pattern": `\bxapp-\d-[A-Za-z0-9-]{30,}`},
	{"label": "Slack webhook", "pattern": `hooks\.slack\.com/services/(?P<secret>T\w+/B\w+/\w{20,})`},
	{"label": "Stripe key", "pattern": `k_live_(?P<secret>[A-Za-z0-9]{20,})`},
	{"label": "Stripe key", "pattern": `\bsk_test_(?P<secret>[A-Za-z0-9]{24,})`},
	{"label": "Stripe key", "pattern": `\bwhsec_[A-Za-z0-9]{32,}`},
	{"label": "Supabase key", "pattern": `\bsb_secret_[\w-]{30,}`},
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
	"pattern": `://[^\s/:@"'\\]*:(?P<secret>[^\s/@"'$<{\[\\?][^\s/@"'<{\\?]{2,})@`,
	"unless": concat("|", [_made_up, `^[a-z]{0,8}$|^%\w$|^v?\d+(\.\d+)*(-[a-z]+)?$`]),
}

_made_up := concat("|", [
	`(?i:example|change.?me|your|dummy|placeholder|replace|^(test|fake|dev)|^(pass(word|wd)?|secret)\d*$)`,
	`^[a-z_]*(pass(word|wd)?|secret|token)\d*$`,
])

# A line of a .env file or of `env`. A password may be anything but a short word.
_passwords := [row |
	some word in ["PASSWORD", "PASSWD", "PASSPHRASE", "_PASS", "_PW"]
	row := {
		"label": "secret setting",
		"pattern": concat("", [word, `=\\?["']?(?P<secret>[^\s"'\x60$<{\[(\\][^\s"'\x60\\]{5,})`, _end_of_line]),
		"unless": concat("|", [_made_up, _code, `^[a-z]{0,10}$|^[A-Z_,;)-]+$|^[A-Za-z_][\w.]*[(\[]([\w.]*[)\]]\W*)?$`]),
	}
]

_settings := [row |
	some word in ["SECRET", "TOKEN", "_KEY", "APIKEY", "_PWD"]
	row := {
		"label": "secret setting",
		"pattern": concat("", [word, `=\\?["']?(?P<secret>[^\s"'\x60$<{\[(\\][^\s"'\x60(\\]{7,})`, _end_of_line]),
		"unless": concat("|", [_made_up, _code, _words, `^[a-z_.:,;)-]+$|^[A-Z_,;)-]+$|^\D{0,15}$|^[\d.,]{0,15}$`]),
	}
]

_end_of_line := `(?m:\\?["']|\\[nr]|\s|$)`

# In JSON, YAML, code and headers, a name says less. So the value has to be long, and look random.
_named := [row |
	some name in _names
	row := {
		"label": "secret setting",
		"pattern": concat("", [name, _assigned, `(?P<secret>[\w+/~-][\w+/=~.-]{15,})`]),
		"unless": concat("|", [_made_up, _code, _words, `^\D*$|^[\d.-]*$`]),
	}
]

_assigned := `\\?["']? *[:=] *\\?["']?(?:(?i:bearer|basic|token) )?`

# A bare "token" or "key" is as often a place in a list, or a name.
_names := [
	`PASSWORD(?:_[A-Z0-9]+)?`, `assword`, `SECRET(?:_[A-Z0-9]+)*`, `ecret(?:_key(?:_base)?|Key)?`,
	`_TOKEN(?:_[A-Z]+)?`, `_KEY`, `CREDENTIALS`, `_AUTH`, `"auth`, `uthorization`, `AUTHORIZATION`,
	`api[_-]?[kK]ey`, `client-key-data`, `ccess_?[tT]oken`, `efresh_?[tT]oken`, `ession_?[tT]oken`, `uth_?[tT]oken`,
]

# A name in a program, a path or a URL, or a public key.
_code := concat("|", [
	`^[A-Za-z_]\w*(\.[A-Za-z_]+\w{0,12})+[,;)]*$`,
	`^[.~]+/[\w./-]+$|^/[a-zA-Z][a-z]+/[\w./-]+$|^\w+://|^(pk_|arn:|0x)`,
])

_words := `^([A-Z]?[a-z]{3,}|[_./:-][a-z]{1,2}\b|[_./:-][a-z]{2}_|v?\d{1,4}|[_./:-])+$`
