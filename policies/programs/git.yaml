# git, and the clients of its hosts. docs/actions.md explains the fields. ":/" is the top of the working tree.
programs:
  git:
    is: local abbreviates negates
    grammar: git
    options: -C=cd -c=setting --config-env=setting --git-dir= --work-tree=top --namespace= --super-prefix= --attr-source= --exec-path=?
      -p|--paginate -P|--no-pager --bare --no-optional-locks --literal-pathspecs -v|--version -h|--help
    hooks: core.pager core.editor core.sshCommand core.fsmonitor core.askPass sequence.editor diff.external credential.helper
      GIT_PAGER GIT_EDITOR GIT_SSH_COMMAND GIT_EXTERNAL_DIFF GIT_SEQUENCE_EDITOR GIT_ASKPASS PAGER EDITOR VISUAL
    commands:
      status: {options: "-s|--short -b|--branch -u|--untracked-files=? --porcelain=?"}
      add: {aliases: stage, options: -A|--all -u|--update -f|--force -p|--patch -n|--dry-run -N|--intent-to-add -v|--verbose}
      commit:
        options: -m|--message= -a|--all --amend -n|--no-verify -F|--file=read -C|--reuse-message= -c|--reedit-message= -s|--signoff
          -S|--gpg-sign=? --author= --date= --fixup= --squash= --trailer= -t|--template= --allow-empty --no-edit -e|--edit -q|--quiet -v|--verbose
      diff:
        options: --staged|--cached --no-index --stat=? --name-only --name-status --output=write -U|--unified=? -S= -G= -O= --diff-filter=
          -w|--ignore-all-space --numstat --shortstat --quiet --check
        each: read+tree+exists+pathspec+revision
        after_dashes: read+tree+pathspec
        when:
        - {any: --stat --name-only --name-status --numstat --shortstat --quiet, unless: -p --patch --unified, each: text, after_dashes: text}
        - {any: --name-only, unless: --no-index, prints: inside}
      show:
        options: --format=? --pretty=? --stat=? --name-only --output=write -s|--no-patch -n|--max-count= -U|--unified=?
        each: read+tree+exists+pathspec+revision
        after_dashes: read+tree+pathspec
      log whatchanged:
        options: -u|-p|--patch -n|--max-count= --after|--since= --before|--until= --author= --grep= -S= -G= -L=read+revision --format=?
          --pretty=? --oneline --all --graph --stat=? --follow --output=write --date= --skip= -U|--unified=?
        when: [{any: --patch --unified, each: read+tree+exists+pathspec, after_dashes: read+tree+pathspec}]
      blame annotate: {options: -L= --contents=read --ignore-rev=, each: read+exists, after_dashes: read}
      cat-file: {each: read+exists+revision, when: [{any: -e -t -s, each: text}]}
      hash-object: {options: -t=, each: read}
      grep:
        options: -e= -f=read -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= -O|--open-files-in-pager=?shell
        first: text
        each: read+tree+exists
        after_dashes: read+tree+pathspec+exists
        default: .
        when: [{any: -e -f, first: read+tree+exists}]
      archive: {options: -o|--output=write --format= --prefix= --remote=}
      format-patch: {options: -o|--output-directory=into --stdout, when: [{unless: --stdout, also: write+tree+partial+into=.}]}
      bundle: {commands: {create: {first: write}}}
      rev-parse: {options: --show-toplevel, when: [{any: --show-toplevel, prints: top}, {any: --short --verify, prints: name}]}

      checkout:
        options: -f|--force -b= -B= --orphan= -q|--quiet -p|--patch -m|--merge -2|--ours -3|--theirs -d|--detach -t|--track=? --no-track
          -l --conflict= --recurse-submodules=? --no-recurse-submodules --pathspec-from-file= --pathspec-file-nul --overlay --guess
          --progress --overwrite-ignore --ignore-other-worktrees --ignore-skip-worktree-bits -U|--unified= --inter-hunk-context=
        first: write+tree+exists+pathspec
        each: write+tree+pathspec
        after_dashes: write+tree+pathspec
        default: ":/"
        when: [{any: -b -B --orphan, unless: --force, first: write+tree+top, each: text, after_dashes: text}]
      switch:
        options: -c|--create= -C|--force-create= -f|--force --discard-changes -d|--detach -m|--merge -q|--quiet -t|--track=? --no-track
          --orphan= --conflict= --recurse-submodules=? --guess --progress --overwrite-ignore --ignore-other-worktrees
        each: write+tree+top
        when: [{any: --orphan --force --discard-changes, also: "write+tree=:/"}]
      restore:
        options: -s|--source= -S|--staged -W|--worktree -p|--patch -q|--quiet -m|--merge -2|--ours -3|--theirs --conflict= --overlay
          --ignore-unmerged --recurse-submodules=? --pathspec-from-file= --pathspec-file-nul --progress -U|--unified= --inter-hunk-context=
        each: write+tree+pathspec
        default: ":/"
        when: [{any: --staged, unless: --worktree, dry: true}]
      reset:
        options: --hard --soft --mixed --merge --keep -q|--quiet -p|--patch -N|--intent-to-add --recurse-submodules=? --pathspec-from-file= --refresh
        when: [{any: --hard --merge --keep, also: "write+tree=:/"}]
      clean:
        options: -f|--force -d -x -X -n|--dry-run -i|--interactive -q|--quiet -e|--exclude=
        each: delete+tree+partial+pathspec
        default: .
        when: [{any: --dry-run, dry: true}]
      rm:
        options: -f|--force -r --cached -n|--dry-run -q|--quiet --ignore-unmatch --sparse --pathspec-from-file=
        each: delete+pathspec
        when: [{any: -r, add: tree}, {any: --cached --dry-run, dry: true}]
      mv:
        options: -f|--force -k -n|--dry-run -v|--verbose
        each: read+delete+moved+tree+source
        last: dest
        when: [{any: --dry-run, dry: true}]
      stash:
        options: -m|--message= -u|--include-untracked -a|--all -k|--keep-index -p|--patch -S|--staged -q|--quiet --index
        each: write+tree+pathspec
        default: ":/"
        commands:
          push: {each: write+tree+pathspec, default: ":/"}
          save pop apply branch: {also: "write+tree=:/"}
          list show drop clear create store: {}
      merge:
        options: -m|--message= -F|--file=read -s|--strategy= -X|--strategy-option= --abort --continue --quit --squash --ff --ff-only --no-ff --no-verify
        also: "write+tree=:/"
      rebase:
        options: -i|--interactive --onto= -x|--exec=shell -s|--strategy= -X|--strategy-option= --abort --continue --skip --quit --root
          --autosquash --autostash -f|--force-rebase --no-verify --show-current-patch
        also: "write+tree=:/"
        when: [{any: --show-current-patch, dry: true}]
      pull:
        options: -r|--rebase=? --ff --ff-only -f|--force -s|--strategy= -X|--strategy-option= --depth= --autostash --dry-run
        also: "write+tree=:/"
        when: [{any: --dry-run, dry: true}]
      cherry-pick revert:
        options: -m|--mainline= -n|--no-commit -X|--strategy-option= --strategy= --abort --continue --skip --quit
        also: "write+tree=:/"
      am: {options: --abort --continue --skip -3|--3way, each: read, also: "write+tree=:/"}
      apply:
        options: --check --stat --numstat --summary --cached --index --apply -R|--reverse -3|--3way -p= --directory= --exclude= --include=
        each: read
        also: "write+tree=:/"
        input: patch
        when: [{any: --check --stat --numstat --summary --cached, unless: --apply, dry: true}]
      checkout-index: {options: -f|--force -a|--all --prefix=, each: write, default: ":/", when: [{any: --all, add: tree}]}
      read-tree: {options: -u -m --reset --prefix=, when: [{any: -u, also: "write+tree=:/"}]}
      bisect:
        also: "write+tree=:/"
        commands:
          run: {each: command, also: "write+tree=:/"}
          log view visualize terms: {}
      sparse-checkout: {commands: {set add init reapply disable: {also: "write+tree=:/"}}}
      submodule:
        options: -f|--force --init --recursive --remote --all -b|--branch= -q|--quiet
        commands:
          add update deinit: {also: "write+tree=:/"}
          foreach: {each: line}
      worktree:
        options: -f|--force -n|--dry-run -v|--verbose
        commands:
          add: {options: -b= -B= -d|--detach --reason= --lock --orphan, first: write+tree+folder}
          remove: {when: [{any: --force, first: delete+tree}]} # without it, git keeps a worktree that has changes
          move: {first: read+delete+moved+tree+source dest}
          list prune lock unlock repair: {}
      clone:
        options: -b|--branch= --depth= -o|--origin= -c|--config=setting --filter= --reference= -j|--jobs= -u|--upload-pack=shell --bare --mirror
        first: text write+tree+folder
        each: write+tree+partial
        default: .
      init: {options: -b|--initial-branch= --template= --bare -q|--quiet, first: write+folder}

      push:
        options: -f|--force --force-with-lease=? --force-if-includes -d|--delete --mirror --prune --branches|--all --tags --follow-tags
          -u|--set-upstream -n|--dry-run --no-verify --verify --atomic -o|--push-option= --repo= --exec|--receive-pack=shell
          --recurse-submodules= --signed=? --porcelain --progress -q|--quiet -v|--verbose
      fetch:
        options: -f|--force -p|--prune -P|--prune-tags --all -t|--tags --depth= -j|--jobs= --upload-pack=shell --dry-run -q|--quiet
      branch:
        options: -d|--delete -D -f|--force -m|--move -M -c|--copy -C -a|--all -r|--remotes -l|--list -v|--verbose -q|--quiet
          -u|--set-upstream-to= --unset-upstream -t|--track=? --show-current --contains=? --merged=? --no-merged=? --sort= --format= --points-at=
      tag:
        options: -d|--delete -f|--force -a|--annotate -s|--sign -m|--message= -F|--file=read -l|--list -u|--local-user= --sort= --format= --points-at=
      remote: {options: -v|--verbose, commands: {remove: {aliases: rm}, add rename set-url get-url set-head show prune update: {}}}
      reflog: {options: --expire= --expire-unreachable= --all -n|--dry-run --rewrite --updateref, commands: {show list exists expire delete drop: {}}}
      gc: {options: "--prune=? --no-prune --aggressive --auto --force -q|--quiet"}
      prune: {options: -n|--dry-run -v|--verbose --expire=}
      update-ref: {options: -d -m= --no-deref --stdin}
      filter-branch:
        options: -f|--force --tree-filter=shell --index-filter=shell --env-filter=shell --msg-filter=shell --commit-filter=shell
          --parent-filter=shell --tag-name-filter=shell --subdirectory-filter= --prune-empty --original= -d=
        also: "write+tree=:/"
      filter-repo:
        options: -f|--force --path= --path-glob= --invert-paths --replace-text= --analyze --dry-run
        also: "write+tree=:/"
        when: [{any: --analyze --dry-run, dry: true}]
      config:
        options: --global --system --local --worktree -f|--file=read -l|--list --get --get-all --get-regexp --add --unset --unset-all
          --replace-all -e|--edit --type=
      notes lfs maintenance rerere: {options: -m|--message= -f|--force}
      ls-files: {prints: inside}
      ls-tree ls-remote rev-list merge-base describe shortlog for-each-ref show-ref symbolic-ref name-rev: {}
      check-ignore check-attr fsck count-objects cherry range-diff diff-tree diff-index update-index repack help version: {}

  gh glab:
    options: -R|--repo= --json= -q|--jq= -t|--title= -b|--body= -F|--body-file=read -y|--confirm|--yes --hostname=
    commands:
      api: {options: -X|--method= -f|--raw-field= -F|--field=upload -H|--header= --input=read -t|--template= --paginate}
      pr mr:
        commands:
          checkout: {aliases: co, options: -f|--force, also: "write+tree=:/"}
          merge: {options: -d|--delete-branch -s|--squash -m|--merge -r|--rebase --admin --auto}
          create: {aliases: new, options: -B|--base= -H|--head= -l|--label= -r|--reviewer= -a|--assignee= -d|--draft}
          list: {aliases: ls}
      repo:
        commands:
          clone: {first: text write+tree+folder, each: text}
          sync: {options: --force}
      gist: {commands: {create: {aliases: new, options: -d|--desc= -f|--filename= -p|--public, each: read}}}
      release:
        options: -n|--notes= -F|--notes-file=read -p|--pattern=
        commands:
          create upload: {first: text, each: read}
          download: {options: -D|--dir=into, also: write+tree+partial+into=.}
      run: {commands: {download: {options: -D|--dir=into -n|--name=, also: write+tree+partial+into=.}}}
      secret variable: {commands: {delete: {aliases: remove}, set: {options: -f|--env-file=read -e|--env= -o|--org=}}}
      issue workflow auth label cache: {}
  hg svn jj: {options: -R|--repository= -m|--message=}
  pre-commit lefthook husky: {}
