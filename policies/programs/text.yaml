# Programs that show, search, edit and format text. docs/actions.md explains the fields.
programs:
  cat:
    is: abbreviates
    options: -n|--number -A|--show-all -s|--squeeze-blank -v|--show-nonprinting
    each: read
    prints: input
  head:
    is: abbreviates
    options: -n|--lines= -c|--bytes= -q|--quiet -v|--verbose
    each: read
    prints: lines
    when: [{any: --bytes, prints: unknown}]
  tail:
    is: abbreviates
    options: -n|--lines= -c|--bytes= -q|--quiet -v|--verbose -f|--follow=? -F -s|--sleep-interval= --pid=
    each: read
    prints: lines
    when: [{any: --bytes, prints: unknown}]
  tac: {is: abbreviates, options: -s|--separator=, each: read, prints: lines}
  tee: {is: abbreviates, options: -a|--append -i|--ignore-interrupts, each: write, prints: input}
  sponge: {each: write}
  sort:
    is: abbreviates
    options: -o|--output=write -k|--key= -t|--field-separator= -r|--reverse -n|--numeric-sort -u|--unique -S|--buffer-size=
      -T|--temporary-directory= --files0-from=read --compress-program=shell
    each: read
    prints: lines
  uniq: {is: abbreviates, options: -c|--count -d|--repeated -f|--skip-fields= -s|--skip-chars= -w|--check-chars=, first: read write, prints: lines}
  shuf: {is: abbreviates, options: -n|--head-count= -o|--output=write -i|--input-range= -e|--echo, each: read, when: [{any: --echo, each: text}]}
  cut: {is: abbreviates, options: -d|--delimiter= -f|--fields= -c|--characters= -b|--bytes= --output-delimiter=, each: read}
  paste: {is: abbreviates, options: -d|--delimiters= -s|--serial, each: read}
  join: {options: -t= -1= -2= -j= -a= -v= -e= -o=, each: read}
  nl: {is: abbreviates, options: -b|--body-numbering= -w|--number-width= -s|--number-separator= -v|--starting-line-number= -n|--number-format=, each: read}
  fold fmt: {is: abbreviates, options: -w|--width=, each: read}
  expand unexpand: {is: abbreviates, options: -t|--tabs=, each: read}
  column: {options: -s|--separator= -c|--output-width= -N|--table-columns= -o|--output-separator= -t|--table, each: read}
  wc: {is: abbreviates, options: -l|--lines -w|--words -c|--bytes -m|--chars --files0-from=read, each: read+quiet}
  od: {is: abbreviates, options: -A|--address-radix= -t|--format= -N|--read-bytes= -j|--skip-bytes=, each: read}
  xxd: {is: single-dash, options: -l= -s= -c= -g=, first: read write}
  hexdump hd strings: {options: -n= -s= -e= -t=, each: read}
  base64: {is: abbreviates, options: -d|-D|--decode -w|--wrap= -o|--output=write, each: read, when: [{any: --decode, prints: decoded}]}
  base32 basenc: {is: abbreviates, options: -d|--decode -w|--wrap=, each: read}
  md5sum md5 sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum sum: {is: abbreviates, options: -a|--algorithm= -c|--check, each: read+quiet}
  rev pr comm cmp tsort look pv lolcat glow nm objdump readelf otool uuencode pdftotext: {each: read}
  less more most: {is: plus, options: -o|-O|--log-file=write -p|--pattern=, each: read}
  bat batcat: {options: -l|--language= -r|--line-range= -H|--highlight-line= --style= --theme= --paging= --color=, each: read}
  iconv: {options: -f|--from-code= -t|--to-code= -o|--output=write, each: read}
  split csplit: {is: abbreviates, options: -l|--lines= -b|--bytes= -n|--number= -a|--suffix-length=, first: read, also: write+tree+partial=.}
  diff colordiff sdiff diff3 delta difft:
    is: abbreviates
    options: -r|--recursive -u -U|--unified=? -q|--brief -N|--new-file -x|--exclude= -I|--ignore-matching-lines= -L|--label=
      -W|--width= --from-file=read --to-file=read
    each: read+tree
  jq gojq jaq:
    options: -r|--raw-output -c|--compact-output -s|--slurp -n|--null-input -e|--exit-status -R|--raw-input -f|--from-file
      --arg== --argjson== --slurpfile==read --rawfile==read --indent= -L= --args --jsonargs
    first: text
    each: read
    when: [{any: --from-file, first: read}, {any: --args --jsonargs, each: text}]
  yq:
    options: -i|--in-place|--inplace -o|--output-format= -p|--input-format= -I|--indent= --from-file=read --arg==
    first: read+exists
    each: read+exists
    when: [{any: --inplace, add: write}]
  xmllint: {options: --xpath= -o|--output=write --schema=, each: read}
  openssl: {is: single-dash, options: -in=read -out=write -keyout=write -key= -inkey= -subj= -days= -connect= -config=, commands: {dgst base64 sha256 md5: {each: read}}}
  gpg age: {options: -o|--output=write -r|--recipient= -i|--identity= -u|--local-user=, each: read+exists}
  sops: {options: -d|--decrypt -e|--encrypt -i|--in-place --output=write, each: read+exists, when: [{any: --in-place, add: write}]}
  date: {options: -d|--date= -f|--file=read -r|--reference=, prints: name}
  whoami hostname uname id uuidgen nproc seq: {prints: name}
  "tr sleep yes expr bc cal printenv ps top free uptime tput clear man tldr envsubst pbcopy pbpaste getent groups locale tty ss netstat": {}
  xclip xsel: {options: -selection=, is: single-dash, each: read+exists}
  cloc tokei scc: {}

  grep egrep fgrep zgrep ggrep:
    is: abbreviates
    options: -e|--regexp= -f|--file=read -r|-R|--dereference-recursive|--recursive -i|--ignore-case -v|--invert-match -n|--line-number
      -l|--files-with-matches -L|--files-without-match -c|--count -o|--only-matching -q|--silent|--quiet -w|--word-regexp -h|--no-filename
      -E|--extended-regexp -F|--fixed-strings -P|--perl-regexp -m|--max-count= -A|--after-context= -B|--before-context= -C|--context=
      -d|--directories= -D|--devices= --include=filter --exclude= --exclude-dir= --exclude-from= --color=? --label= --binary-files=
    first: text
    each: read
    prints: lines
    when:
    - {any: --regexp --file, first: read}
    - {any: --recursive --directories=recurse, add: tree, default: ., prints: unknown}
    - {any: --count --only-matching --line-number, prints: unknown}
    - {any: --count --quiet --files-with-matches --files-without-match, add: quiet}
    - {any: --files-with-matches --files-without-match, prints: inside}
  rg:
    options: -e|--regexp= -f|--file=read -g|--glob=filter --iglob=filter -t|--type= -T|--type-not= --type-add= -m|--max-count=
      -A|--after-context= -B|--before-context= -C|--context= -r|--replace= -M|--max-columns= -d|--max-depth= -j|--threads=
      -E|--encoding= --color= --colors= --sort= --sortr= --max-filesize= --ignore-file= --pre=shell --pre-glob= --engine=
      -i|--ignore-case -n|--line-number -l|--files-with-matches -F|--fixed-strings -u|--unrestricted -.|--hidden --files --type-list
      -c|--count -q|--quiet
    first: text
    each: read+tree
    default: .
    input: text
    when:
    - {any: --regexp --file, first: read+tree}
    - {any: --files --type-list, first: text, each: text}
    - {any: --count --quiet --files-with-matches, add: quiet}
    - {any: --files-with-matches, prints: inside}
  ag ack ugrep:
    options: -G|--file-search-regex= -A|--after= -B|--before= -C|--context= -m|--max-count= --ignore= --ignore-dir=
    first: text
    each: read+tree
    default: .
    input: text
  ast-grep:
    options: -p|--pattern= -r|--rewrite= -l|--lang= -U|--update-all
    each: read+tree+exists
    default: .
    when: [{any: --update-all, add: write}]

  sed gsed:
    is: abbreviates
    grammar: sed
    options: -e|--expression=code -f|--file=read -I|-i|--in-place=?suffix -n|--silent|--quiet -E|-r|--regexp-extended -s|--separate
      -z|--null-data -l|--line-length= --follow-symlinks
    first: code
    each: read
    when: [{any: --expression --file, first: read}, {any: --in-place, add: write+quiet}]
  awk gawk mawk nawk:
    options: -F|--field-separator= -v|--assign= -f|--file=script -e|--source=code -i|--include=
    risky: system\s*\(|getline|\|&|ARGV|printf?\b(?:[^;{}()\n]|\([^;{}\n]*\))*(?:>|[^|]\|[^|])
    first: code
    each: read
    when: [{any: --file --source, first: read}, {any: --include=inplace, add: write}]
  sd: {options: -p|--preview -f|--flags= -n|--max-replacements=, first: text text, each: read+write, when: [{any: --preview, dry: true}]}
  dos2unix unix2dos: {each: read+write}
  patch:
    options: -p|--strip= -i|--input=read -o|--output=write -d|--directory=cd -R|--reverse --dry-run -r|--reject-file=write
    first: read+write read
    each: write+tree
    default: .
    input: patch
    when: [{any: --dry-run, dry: true}]
  apply_patch applypatch: {is: plain, each: patch, input: patch}
  vi vim nvim view ex: {is: plus, options: -c|--cmd=code -S=script -u= -i= -T=, each: read+write}
  ed nano pico emacs micro hx: {options: --eval=code, each: read+write}
  code cursor subl open xdg-open: {}

  gofmt goimports gofumpt golines:
    is: single-dash
    options: -w -l -d -s -r= -local= -m=
    each: read+tree
    when: [{any: -w, add: write}]
  prettier:
    options: -w|--write -c|--check -l|--list-different --config= --ignore-path= --parser= --plugin= --log-level= --stdin-filepath=
      --tab-width= --print-width= --trailing-comma=
    each: read+tree+pathspec
    when: [{any: --write, add: write}]
  eslint stylelint oxlint markdownlint markdownlint-cli2 standard:
    options: --fix --fix-dry-run -c|--config= --ext= -f|--format= -o|--output-file=write --max-warnings= --rule= --ignore-path=
      --ignore-pattern= --cache-location=
    when: [{any: --fix, each: write+tree+pathspec, default: .}]
  biome:
    commands:
      check format lint: {options: --apply|--apply-unsafe|--fix|--write --config-path=, when: [{any: --write, each: write+tree, default: .}]}
  black isort:
    options: --check-only|--check --diff -l|--line-length= -t|--target-version= --config= --exclude= --profile= -c|--code=
    each: write+tree
    when: [{any: --check --diff, dry: true}]
  ruff:
    options: --config= --select= --ignore= --extend-select= --exclude= --line-length= --target-version= --output-format=
      -o|--output-file=write --fix-only|--fix --check --diff
    commands:
      format: {each: write+tree, default: ., when: [{any: --check --diff, dry: true}]}
      check: {when: [{any: --fix, unless: --diff, each: write+tree, default: .}]}
  autopep8 yapf autoflake clang-format: {options: -i|--in-place --style=, when: [{any: --in-place, each: write+tree}]}
  shfmt: {is: single-dash, options: -w|--write -i|--indent= -ln=, when: [{any: --write, each: write+tree}]}
  rustfmt stylua: {options: --check --edition= --config= --config-path= --emit=, each: write+tree, when: [{any: --check --emit=stdout, dry: true}]}
  rubocop:
    options: -a|-A|-x|--auto-correct|--autocorrect-all|--autocorrect -c|--config= --only= --except= -f|--format=
    when: [{any: --autocorrect, each: write+tree, default: .}]
  dprint taplo:
    commands:
      fmt: {aliases: format, options: --check, each: write+tree, default: ., when: [{any: --check, dry: true}]}
  golangci-lint:
    options: -c|--config= -E|--enable= -D|--disable= --timeout= --fix -d|--diff
    commands:
      run: {when: [{any: --fix, also: write+tree=.}]}
      fmt: {also: write+tree=., when: [{any: --diff, dry: true}]}
