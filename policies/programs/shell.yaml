# Shells, their builtins, and the programs that run another. docs/actions.md explains the fields.
system_folders:
- /bin
- /sbin
- /usr/bin
- /usr/sbin
- /usr/local/bin
- /usr/local/sbin
- /usr/local/go/bin
- /opt/homebrew/bin
- /opt/local/bin
- /home/linuxbrew/.linuxbrew/bin
- /snap/bin
- /run/current-system/sw/bin
- /nix/store/*/bin
- C:/Windows
- C:/Windows/System32
- C:/Windows/System32/*
- C:/Windows/System32/WindowsPowerShell/*
- C:/Program Files/*
- C:/Program Files/*/*
- C:/Program Files/Git/usr/bin

hijackers: PATH LD_PRELOAD LD_LIBRARY_PATH LD_AUDIT DYLD_INSERT_LIBRARIES DYLD_LIBRARY_PATH BASH_ENV ZDOTDIR GIT_EXEC_PATH

programs:
  cd chdir: {is: builtin, grammar: cd}
  pushd: {is: builtin, grammar: pushd}
  popd: {is: builtin, grammar: popd}
  exit logout: {is: builtin, grammar: exit}
  export declare typeset local readonly nameref: {is: builtin, grammar: export}
  unset: {is: builtin, grammar: unset}
  set: {is: builtin plus ordered, grammar: set, options: -o= +o=}
  shift: {is: builtin, grammar: shift}
  shopt: {is: builtin, grammar: shopt}
  alias: {is: builtin, grammar: alias}
  read: {is: builtin, grammar: read, options: -r -a= -d= -i= -n= -N= -p= -t= -u=}
  mapfile readarray getopts: {is: builtin, grammar: read, options: -d= -n= -O= -s= -u= -C= -c=}
  trap: {is: builtin, grammar: trap}
  eval: {is: plain wrapper, grammar: eval}
  source: {aliases: ., is: plain, grammar: source, input: shell}
  "true : break continue return wait umask ulimit unalias hash jobs disown dirs setopt unsetopt": {is: builtin plain}
  "false test [ let": {is: builtin plain test}
  pwd: {is: builtin, prints: cwd}
  echo: {is: plain, prints: words}
  printf: {is: ordered, options: -v=, prints: format}
  type which whereis where: {prints: program}
  command:
    is: wrapper
    grammar: same-shell
    each: command
    when: [{any: -v -V, each: text, prints: program}]
  builtin noglob nocorrect: {is: wrapper, grammar: same-shell, each: command}
  exec: {is: wrapper, options: -a=, each: command}

  sh bash zsh dash ksh ash mksh rbash fish csh tcsh:
    is: wrapper plus ordered
    options: -c -s -i -l|--login -n -o= +o= -O= +O= --rcfile= --init-file= --command=shell
    dialect: posix
    first: script
    input: shell
    when:
    - {any: -s, first: text}
    - {any: -c, first: shell}
    - {any: -n, unless: -i +n +o, dry: true}
  pwsh powershell:
    is: wrapper cmdlet
    options: -c|-Command=line -f|-File=script -e|-ec|-EncodedCommand=shell+base64 -ex|-ep|-ExecutionPolicy= -wd|-WorkingDirectory=cd
      -nop|-NoProfile -NoLogo -NonInteractive -NoExit -w|-WindowStyle= -o|-OutputFormat= -InputFormat= -v|-Version
    dialect: powershell
    each: line
    input: shell
    when: [{any: -File -Version, each: text}, {any: -Version, input: text}]
  cmd:
    is: wrapper slash
    options: /k|/r|//c|/c=line /d /s /q /v /e
    dialect: cmd
    input: shell
  wsl:
    options: -d|--distribution= -u|--user= --cd= -e|--exec=command
    dialect: posix
    each: line

  env:
    is: wrapper assigns abbreviates
    options: -i|--ignore-environment -0|--null -u|--unset= -C|--chdir=cd -S|--split-string=line -v|--debug -P= -a|--argv0=
    each: command
  timeout gtimeout:
    is: wrapper abbreviates
    options: -s|--signal= -k|--kill-after= -v|--verbose --foreground --preserve-status
    first: text
    each: command
  nice: {is: wrapper abbreviates, options: -n|--adjustment=, each: command}
  ionice: {is: wrapper, options: -c|--class= -n|--classdata= -t|--ignore, each: command}
  chrt taskset: {is: wrapper, first: text, each: command}
  time: {is: wrapper abbreviates, options: -f|--format= -o|--output=write -a|--append -p|--portability -v|--verbose, each: command}
  stdbuf: {is: wrapper abbreviates, options: -i|--input= -o|--output= -e|--error=, each: command}
  nohup setsid unbuffer chronic busybox toybox winpty: {is: wrapper, each: command}
  caffeinate: {is: wrapper, options: -t= -w=, each: command}
  cross-env: {is: wrapper assigns, each: command}
  rtk:
    is: wrapper
    options: -v|--verbose -u|--ultra-compact
    each: command
    commands:
      proxy err summary test: {is: wrapper, each: command}
      read smart json log: {options: -l|--level= -m|--max-lines=, each: read}
      gain init discover config: {}
  watch:
    is: wrapper abbreviates
    options: -n|--interval= -d|--differences=? -x|--exec -q|--equexit=
    each: line
    when: [{any: --exec, each: command}]
  flock:
    is: wrapper
    options: -c|--command=shell -w|--wait|--timeout= -E|--conflict-exit-code= -n|--nb|--nonblock -s|--shared -x|-e|--exclusive
    first: write
    each: command
  xargs gxargs:
    is: wrapper abbreviates
    grammar: xargs
    options: -0|--null -a|--arg-file= -d|--delimiter= -E= -e|--eof=? -J|-I= -i|--replace=? -L|--max-lines= -l=? -n|--max-args=
      -P|--max-procs= -s|--max-chars= -r|--no-run-if-empty -t|--verbose -p|--interactive -x|--exit -R= -S= --process-slot-var=
    each: command
  parallel:
    is: wrapper ordered
    grammar: parallel
    options: -j|-P|--jobs= -a|--arg-file= -I= -n|--max-args= -N= -L= -S|--sshlogin= -d|--delimiter= -C|--colsep= --halt= --timeout=
      --delay= --retries= --joblog= --results= --tagstring= --workdir= --tmpdir= --env= --load= --memfree= --block=
      -k|--keep-order -0|--null -q|--quote --dry-run
    when: [{any: --dry-run, dry: true}]

  sudo:
    is: assigns abbreviates
    options: -u|--user= -g|--group= -h|--host= -p|--prompt= -C|--close-from= -D|--chdir=cd -R|--chroot= -T|--command-timeout=
      -U|--other-user= -r|--role= -t|--type= -E|--preserve-env=? -n|--non-interactive -s|--shell -i|--login -e|--edit -l|--list -S|--stdin
    each: command
    when:
    - {any: --shell --login, input: shell}
    - {any: --edit, each: read+write}
    - {any: --list, each: text}
  doas: {options: -u= -C=, each: command, when: [{any: -s, input: shell}]}
  pkexec run0: {options: -u|--user=, each: command}
  su runuser:
    options: -c|--command=shell -s|--shell= -l|--login -u|--user= -g|--group=
    after_dashes: command
    input: shell
  sg gosu su-exec chroot: {first: text, each: command}
  unshare nsenter setpriv firejail fakeroot proxychains proxychains4 torsocks arch: {options: "-t|--target= -f=?", each: command}
  strace ltrace: {options: -o|--output=write -e= -p= -s= -u= -E= -P=, each: command}
  valgrind xvfb-run: {is: runner, options: -s= -n=, each: command}
  script: {options: -c|--command=shell, first: write, each: command}
  hyperfine:
    options: -w|--warmup= -r|--runs= -m|--min-runs= -M|--max-runs= -p|--prepare=shell -s|--setup=shell -c|--cleanup=shell
      -n|--command-name= -S|--shell= -L|--parameter-list== --export-json=write --export-markdown=write --export-csv=write
    each: shell
  concurrently: {options: -n|--names= -c|--prefix-colors= -p|--prefix= -s|--success=, each: shell}
  entr watchexec: {options: -e|--exts= -w|--watch=, each: line}
  tmux:
    options: -L= -S= -f=
    commands:
      new-session: {aliases: new, options: -s= -n= -c=cd -x= -y= -e= -t=, each: line}
      new-window split-window: {options: -n= -c=cd -t= -e= -l=, each: line}
      send-keys: {aliases: send, options: -t=, first: shell}
      kill-server kill-session: {options: -t=}
  screen: {options: "-S= -c= -t= -r=? -X=", each: command}

  direnv:
    commands:
      exec: {is: runner, first: text, each: command}
  dotenv dotenv-cli dotenvx godotenv env-cmd:
    is: runner
    options: -e= -f|--file|--env-file= -c= -v= -o|--override
    each: command
    commands:
      run: {is: runner, each: command}
      get list: {also: read=.env}
  mise rtx:
    options: -C|--cd=cd -E|--env=
    commands:
      exec: {aliases: x, is: runner, options: -c|--command=shell, after_dashes: command}
  asdf pyenv rbenv nodenv fnm:
    commands:
      exec: {is: runner, each: command}
  op doppler infisical:
    commands:
      run: {is: runner, options: --command=shell, after_dashes: command}
  aws-vault chamber:
    commands:
      exec: {is: runner, after_dashes: command}
  nix:
    commands:
      develop shell: {is: runner, options: -c|--command=command}
  nix-shell: {is: runner, options: --run=shell --command=shell}
  devbox pixi:
    commands:
      run: {is: runner, options: -e|--environment=, each: command}
