# Programs that reach networks, containers, clouds, databases and processes. docs/actions.md explains the fields.
programs:
  curl:
    options: -o|--output=write+into -O|--remote-name-all|--remote-name --output-dir=into -X|--request= -H|--header=upload -d|--data=upload
      --data-binary=upload --data-ascii=upload --data-urlencode=upload --data-raw= --json=upload -F|--form=upload --form-string=
      -T|--upload-file=read -K|--config=read --url=fetch --url-query=upload --variable=upload -u|--user= -A|--user-agent= -e|--referer=
      -b|--cookie= -c|--cookie-jar=write -D|--dump-header=write --trace=write --trace-ascii=write --stderr=write -w|--write-out=
      -x|--proxy=fetch -U|--proxy-user= --noproxy= -m|--max-time= --connect-timeout= --retry= --retry-delay= --retry-max-time=
      --max-redirs= --max-filesize= --limit-rate= -r|--range= -C|--continue-at= -z|--time-cond= -E|--cert= --key= --cacert= --capath=
      --resolve= --connect-to= --interface= --unix-socket= --proto= --proto-redir= --oauth2-bearer= --aws-sigv4= --netrc-file=
      -y|--speed-time= -Y|--speed-limit= -s|--silent -S|--show-error -f|--fail -L|--location -I|--head -i|--include -k|--insecure
      -v|--verbose -G|--get -N|--no-buffer -h|--help -V|--version
    each: fetch
    when: [{any: --remote-name, each: fetch+download}]
  wget:
    is: abbreviates
    options: -O|--output-document=write -o|--output-file=write -a|--append-output=write -P|--directory-prefix=into -i|--input-file=read
      --post-file=read --body-file=read --post-data= --body-data= --method= --header= -U|--user-agent= -t|--tries= -T|--timeout=
      -w|--wait= -l|--level= -A|--accept= -R|--reject= -e|--execute= --user= --password= -n= -q|--quiet -c|--continue
      -r|--recursive -m|--mirror --spider -h|--help -V|--version
    each: fetch+download
    when: [{any: --recursive --mirror, each: fetch+download+tree}, {any: --output-document --spider, each: fetch}]
  http https xh httpie:
    options: -o|--output=write -d|--download -a|--auth= -A|--auth-type= -p|--print= --session= --timeout= --verify= --pretty= --raw=
    each: fetch+upload
    when: [{any: --download, unless: --output, each: fetch+upload+download}]
  aria2c: {options: -o|--out=write+into -d|--dir=into -x= -s=, each: fetch+download}
  lynx w3m links websocat: {is: single-dash, each: fetch}
  nc ncat netcat socat telnet ping dig nslookup host traceroute: {}
  ssh:
    is: remote
    options: -i= -p= -l= -o= -F= -J= -L= -R= -D= -W= -b= -c= -E= -e= -m= -O= -Q= -S= -w= -B= -I=
    first: text
    each: line
    input: shell
  sshpass: {options: -p= -f= -d=, each: command}
  sftp ssh-add ssh-keyscan ssh-copy-id ssh-agent: {}
  ssh-keygen: {options: -f= -t= -b= -C= -N=, when: [{any: -t, recast: {-f: write}}]}

  docker podman nerdctl:
    is: local
    options: -H|--host= -c|--context= --config= -l|--log-level= --tlscacert= --tlscert= --tlskey=
    commands:
      run create: &docker_run
        is: remote
        options: -v|--volume= --mount= -e|--env= --env-file= -p|--publish= -w|--workdir= -u|--user= --name= --net|--network= --entrypoint=
          --platform= -l|--label= -m|--memory= --cpus= --gpus= --restart= --add-host= --cap-add= --cap-drop= --device= -h|--hostname=
          --pull= --security-opt= --shm-size= --tmpfs= --ulimit= --volumes-from= --pid= --ipc= --rm --privileged -i|--interactive -t|--tty -d|--detach
        first: text
        each: command
      exec: &docker_exec
        is: remote
        options: -e|--env= --env-file= -w|--workdir= -u|--user= --index= -i|--interactive -t|--tty -d|--detach --privileged
        first: text
        each: command
      cp: &docker_cp {each: read+tree+source+remote, last: dest+remote}
      rm rmi: &docker_rm {options: -f|--force -v|--volumes}
      save export: {options: -o|--output=write}
      build buildx: {options: -t|--tag= -f|--file= --build-arg= --target= --platform= --secret=}
      container: {commands: {run: *docker_run, exec: *docker_exec, cp: *docker_cp, rm: {aliases: remove, options: -f|--force -v|--volumes}, prune: *docker_rm}}
      system image volume network builder:
        options: -a|--all -f|--force --volumes --filter=
        commands: {rm: {aliases: remove}, ls: {aliases: list}, prune: {}}
      compose: &compose
        is: local
        options: -f|--file= -p|--project-name= --env-file= --profile= --project-directory= --progress= --ansi=
        commands:
          run: *docker_run
          exec: *docker_exec
          cp: *docker_cp
          down: {options: -v|--volumes --rmi= --remove-orphans -t|--timeout=}
          rm: {options: -f|--force -v|--volumes -s|--stop}
          up: {options: -d|--detach --build --scale= -V|--renew-anon-volumes}
          logs: {options: -f|--follow -n|--tail= --since=}
      logs: {options: -f|--follow -n|--tail= --since=}
      ps images push pull stop kill login: {options: -a|--all -q|--quiet --filter= --format=}
  docker-compose podman-compose: *compose
  kubectl oc:
    options: -n|--namespace= --context= --kubeconfig= --cluster= --user= -s|--server= --token= --as= --as-group= --request-timeout= -v|--v=
      -o|--output= -l|--selector= --field-selector= -f|--filename= -k|--kustomize= -c|--container= -A|--all-namespaces --all
      --force --grace-period= --timeout= --dry-run=? --replicas= --prune
    commands:
      exec debug run: {is: remote, options: -i|--stdin -t|--tty --image=, each: text, after_dashes: command}
      cp: {each: read+tree+source+remote, last: dest+remote}
      logs: {options: -f|--follow -p|--previous --tail= --since=}
      create: {options: --from-file= --from-env-file= --from-literal=}
      patch: {options: -p|--patch= --type=}
      get describe apply delete replace edit scale drain cordon rollout config: {}
  helm:
    options: -n|--namespace= --kube-context= --kubeconfig= -f|--values= --set= --set-string= --version= --timeout= -o|--output= --dry-run=? --force
    commands:
      uninstall: {aliases: delete del un}
      list: {aliases: ls}
      install upgrade rollback lint template: {}
  terraform tofu terragrunt:
    is: single-dash
    options: -chdir=cd -var= -var-file= -target= -replace= -out= -state= -backend-config= -parallelism= -auto-approve -destroy -force -help|--help
    commands:
      fmt: {options: -check -recursive -diff, each: write+tree, default: ., when: [{any: -check -write=false, dry: true}]}
      state: {commands: {rm mv push pull list show: {}}}
      workspace: {commands: {delete new select list: {}}}
      init plan apply destroy import taint force-unlock validate output run-all: {}
  pulumi:
    options: -C|--cwd=cd -s|--stack= -y|--yes -f|--skip-preview --force -t|--target= --color= --preview-only
    commands:
      destroy: {aliases: down dn}
      up: {aliases: update}
      stack state: {commands: {rm: {aliases: remove}, delete: {}}}
      preview refresh: {}
  aws:
    options: --profile= --region= --output= --endpoint-url= --query= --color= --ca-bundle= --cli-read-timeout= --cli-connect-timeout= --cli-binary-format=
    commands:
      s3:
        options: --recursive --force --delete --dryrun --exclude= --include= --acl= --storage-class= --content-type= --cache-control=
        commands:
          cp: {each: read+source+remote, last: dest+remote, when: [{any: --recursive, add: tree}, {any: --dryrun, dry: true}]}
          mv: {each: read+delete+moved+tree+source+remote, last: dest+remote, when: [{any: --dryrun, dry: true}]}
          sync: {each: read+tree+source+remote, last: dest+remote+text, when: [{any: --delete, last: dest+remote+text+delete}, {any: --dryrun, dry: true}]}
          rm rb mb ls: {}
  gcloud:
    options: --project= --account= --configuration= --billing-project= --impersonate-service-account= --format= --filter= --verbosity=
      --zone= --region= --flags-file= -q|--quiet
  gsutil: {options: -o= -h= -u= -R|-r, commands: {cp rsync: {each: read+tree+source+remote, last: dest+remote}, rm rb ls: {}}}
  az: {options: --subscription= -g|--resource-group= -n|--name= -o|--output= --query= -l|--location= -y|--yes}
  rclone: {commands: {copy sync move: {each: read+tree+source+remote, last: dest+remote+text}, delete purge: {each: delete+tree+remote}}}
  cdk: {aliases: aws-cdk, options: --profile= -f|--force}
  sam serverless sls sst bq eksctl kind minikube k3d vagrant doctl: {options: --profile= --region= --stage= --name= -f|--force}
  heroku fly flyctl vercel netlify railway wrangler firebase supabase: {options: -a|--app= --project= -y|--yes}
  ansible ansible-playbook kustomize argocd flux vault stern k9s: {}

  psql:
    options: -c|--command= -f|--file=read -d|--dbname= -h|--host= -p|--port= -U|--username= -v|--variable|--set= -o|--output=write
      -L|--log-file=write -F|--field-separator= -P|--pset=
  pg_dump pg_dumpall: {options: -f|--file=write -d|--dbname= -h|--host= -p|--port= -U|--username= -F|--format= -t|--table= -n|--schema=}
  pg_restore dropdb createdb dropuser: {options: -d|--dbname= -h|--host= -p|--port= -U|--username=}
  mysql mariadb mysqladmin mysqldump:
    options: -e|--execute= -u|--user= -p|--password=? -h|--host= -P|--port= -D|--database= -S|--socket= -r|--result-file=write
  sqlite3 duckdb: {is: single-dash, options: -cmd= -c= -init=read -separator= -nullvalue=, first: read}
  redis-cli valkey-cli: {is: ordered, options: -h= -p= -a|--pass= -n= -u= -s= -r= -i= --user= --pattern= --eval= --rdb=write}
  mongosh mongo: {options: --eval= -f|--file=script --host= --port= -u|--username= -p|--password=}
  sqlcmd clickhouse-client cqlsh: {options: -Q|-q|-e|--query= -S= -d= -U= -P=}

  kill: {is: single-dash, options: -s|-n|--signal= -9|-SIGKILL|-KILL -15|-SIGTERM|-TERM -l|--list}
  pkill pgrep killall: {options: -f|--full -x|--exact -u|--euid= -P|--parent= --signal= -9|-SIGKILL|-KILL -15|-SIGTERM|-TERM -HUP -INT}
  taskkill: {is: slash, options: /F /T /IM= /PID= /FI=}
  systemctl service launchctl journalctl: {options: -u|--unit= -n|--lines= -H|--host= --user --now}
  shutdown reboot halt poweroff fuser iptables ufw: {}
  zfs zpool diskutil: {}
  crontab: {options: -r -l -e -u=, each: read}

  opa:
    options: -d|--data= -i|--input= -b|--bundle= -f|--format=
    commands:
      fmt: {options: -w|--write -l|--list -d|--diff --fail, when: [{any: --write, each: write+tree}]}
      build: {options: -o|--output=write -b|--bundle, when: [{unless: --output, also: write=bundle.tar.gz}]}
      eval test check run: {}
  regal:
    options: -c|--config-file= -f|--format= -o|--output-file=write
    commands:
      fix: {options: --dry-run, each: write+tree, when: [{any: --dry-run, dry: true}]}
      lint: {}
  tmpolicy:
    options: --policy= --session= --since= -h|--help
    commands:
      init: {options: --preset= --import=, each: write+tree+folder, default: .tmpolicy}
      bundle: {options: -o|--output=write --signing-key=}
      run: {each: text, after_dashes: command}
      install uninstall: {options: --user --dry-run}
      check diff doctor eval explain hook log report serve sessions stop test trust ui version: {}
  tmpolicy-hook: {}
