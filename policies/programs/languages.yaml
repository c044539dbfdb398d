# Interpreters, package managers and build tools. docs/actions.md explains the fields.
# A build, a test or a script is a run and nothing more, so most rows say only how the words are read.
programs:
  python:
    aliases: python3 py
    is: ordered runner
    options: -c=code -m=command -W= -X= -u -i -V|--version -h|--help
    first: script
    input: code
    when: [{any: -c -m, first: text}]
  pypy ipython: {is: ordered, options: -c=code -m=command, first: script, input: code, when: [{any: -c -m, first: text}]}
  json.tool: {options: --indent=, first: read write}
  node tsx ts-node:
    is: ordered
    options: -e|--eval=code -pe|-p|--print=code -r|--require= --import= --loader= --env-file= --env-file-if-exists= --input-type=
      -c|--check --test --run= -C|--conditions= -v|--version -h|--help
    first: script
    input: code
    when: [{any: --eval --print, first: text}, {any: --test --run --check, input: text}]
  deno:
    options: -c|--config= --env-file=? -A|--allow-all
    commands:
      eval: {first: code}
      run: {first: script, input: code}
      fmt: {options: --check, each: write+tree, default: ., when: [{any: --check, dry: true}]}
  bun:
    options: -e|--eval=code -p|--print=code --cwd=cd --env-file= -F|--filter=
    commands:
      install: {aliases: i}
      add: {aliases: a}
      remove: {aliases: rm}
      x: {is: runner, options: -p|--package=, each: command}
      run test build publish: {}
  perl:
    is: ordered
    options: -E|-e=code -i=?suffix -n -p -l -a -w -c -I= -M=? -m=? -F=? -0 -C=? -v|--version
    first: script
    input: code
    when: [{any: -e, first: text}, {any: -n -p, each: read}, {any: -e, unless: -c, first: read+exists, each: read+exists}, {any: -i, add: write}]
  ruby:
    is: ordered
    options: -e=code -i=?suffix -n -p -l -a -c -I= -r= -C=cd -S=command -v|--version
    first: script
    input: code
    when: [{any: -e, first: read+exists, each: read+exists}, {any: -i, add: write}]
  php: {is: ordered, options: -r=code -f=script -d= -c= -S= -t= -l -v|--version, first: script, input: code, when: [{any: -r -S -m -i, first: text, input: text}]}
  lua luajit Rscript rscript julia osascript groovy elixir: {is: ordered, options: -e|--eval=code -l= -v|--version, first: script, input: code, when: [{any: --eval, first: text}]}
  expect tclsh: {is: ordered, options: -c=code -f=script, first: script, input: code}
  java: {is: single-dash ordered, options: -classpath|-cp= -jar=script}

  npm:
    options: -C|--prefix=cd -w|--workspace= -g|--global -D|--save-dev -f|--force -y|--yes --registry= --tag= --access= --otp= --loglevel=
      --userconfig= --cache= --omit= --dry-run
    commands:
      install: {aliases: i in add}
      ci: {aliases: clean-install}
      uninstall: {aliases: remove rm r un unlink}
      update: {aliases: up upgrade}
      test: {aliases: t tst}
      run: {aliases: run-script}
      exec: {aliases: x, is: runner, options: -p|--package= -c|--call=shell, each: command}
      ls: {aliases: list}
      view: {aliases: info show}
      publish unpublish: {}
  npx bunx pnpx:
    is: runner
    options: -p|--package= -c|--call=shell -y|--yes -w|--workspace= --prefix= --registry=
    each: command
  pnpm:
    options: -C|--dir=cd -F|--filter= -r|--recursive -w|--workspace-root -g|--global -D|--save-dev --force --registry= --reporter=
    is: runner
    each: command # a word that is not its own is a script or a package's program
    commands:
      install: {aliases: i}
      remove: {aliases: rm uninstall un}
      update: {aliases: up upgrade}
      test: {aliases: t}
      run: {aliases: run-script}
      exec dlx: {is: runner, options: --package= -c|--shell-mode, each: command, when: [{any: --shell-mode, each: line}]}
      add publish link unlink patch env install-test import list ls why outdated prune store config init create pack start: {}
  yarn:
    options: --cwd=cd --registry= -D|--dev
    is: runner
    each: command
    commands:
      exec dlx: {is: runner, options: -p|--package=, each: command}
      workspace: {is: runner, first: text, each: command}
      install add remove run test publish link unlink patch set info why up upgrade config cache init create pack start workspaces: {}
  corepack: {is: runner, each: command}
  pip:
    aliases: pip3
    options: -r|--requirement= -e|--editable= -U|--upgrade -i|--index-url= --extra-index-url= -c|--constraint= -t|--target= --python=
      --proxy= --cache-dir= -y|--yes -q|--quiet
    commands: {install uninstall download list show freeze: {}}
  uv:
    options: --directory=cd --project= -p|--python= --config-file= --cache-dir= --index= --extra= --group= --package= -q|--quiet
    commands:
      run: {is: runner, options: -w|--with= --with-requirements= --env-file= --only-group= -m|--module -s|--script, each: command}
      tool: {commands: {run: {is: runner, options: --from= -w|--with=, each: command}}}
      pip: {commands: {install uninstall sync compile: {}}}
      add remove sync publish: {}
  uvx: {is: runner, options: --from= -w|--with= -p|--python=, each: command}
  poetry pipenv pdm hatch rye pipx:
    options: -C|--directory=cd --spec=
    commands:
      run: {is: runner, each: command}
      install add remove publish: {}
  conda mamba micromamba:
    options: -n|--name= -p|--prefix= -c|--channel= -y|--yes
    commands:
      run: {is: runner, options: --cwd=cd, each: command}
      install create remove: {}
  bundle bundler:
    commands:
      exec: {aliases: e, is: runner, each: command}
  go:
    is: single-dash
    options: -C=cd -o= -run= -bench= -count= -tags= -timeout= -ldflags= -gcflags= -coverprofile= -p= -mod= -exec=shell -toolexec=shell
    commands:
      fmt fix: {also: write+tree=.}
      run: {is: ordered}
      mod work: {commands: {tidy download edit init vendor: {}}}
      build: {options: -o=write}
      test vet get install generate clean env list tool: {}
  cargo:
    is: plus
    options: -C=cd -p|--package= --manifest-path= -F|--features= --target= --config= -Z= -j|--jobs= --bin= -r|--release
    commands:
      build: {aliases: b}
      check: {aliases: c}
      test: {aliases: t}
      run: {aliases: r}
      fmt: {is: forwards, options: --check, also: write+tree=., when: [{any: --check, dry: true}]}
      fix: {also: write+tree=.}
      clippy: {options: --fix, when: [{any: --fix, also: write+tree=.}]}
      add remove install publish yank clean: {}
  dotnet: {commands: {format: {options: --verify-no-changes, also: write+tree=., when: [{any: --verify-no-changes, dry: true}]}}}
  mix: {commands: {format: {options: --check-formatted, each: write, default: ., add: tree, when: [{any: --check-formatted, dry: true}]}}}
  make gmake: {is: abbreviates, options: "-C|--directory=cd -f|--makefile|--file= -j|--jobs=? -n|--just-print|--dry-run -B|--always-make -k|--keep-going -s|--silent"}
  just task: {options: -f|--justfile= -d|--working-directory=}
  mvn mvnw gradle gradlew sbt ant cmake ctest xcodebuild swift flutter dart zig: {is: single-dash}
  gcc g++ cc c++ clang clang++ rustc javac tsc protoc ld: {is: single-dash, options: -o=}
  pytest: {options: -k= -m= -x|--exitfirst -q|--quiet -v|--verbose -p= -n= -c=}
  jest vitest mocha playwright cypress rspec phpunit tox nox unittest coverage mypy pyright pylint flake8 shellcheck: {}
  actionlint yamllint hadolint: {}
  sqlfluff: {commands: {fix format: {each: write+tree, default: .}}}
  uvicorn gunicorn flask honcho foreman act: {}
  ninja meson bazel turbo nx lerna vite next webpack esbuild rollup nodemon rustup gem composer twine: {}
  venv virtualenv: {options: -p|--python= --prompt=, each: write+folder}
  rake rails artisan django-admin alembic prisma drizzle-kit knex sequelize flyway goose: {}
  apt apt-get dnf yum zypper apk brew port snap winget choco scoop:
    options: -y|--assume-yes|--yes -o|--option= -t|--target-release= -q|--quiet
    commands: {install remove uninstall purge upgrade update: {}}
  pacman dpkg rpm: {}
