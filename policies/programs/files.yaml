# Programs that list, copy, remove and pack files. docs/actions.md explains the fields.
programs:
  ls dir vdir eza exa lsd:
    options: -a|--all -A|--almost-all -R|--recursive -h|--human-readable -d|--directory -I|--ignore= -w|--width=
  tree: {options: -L= -I= -P= -o=write}
  stat du df file lsof lsattr getfacl namei findmnt lsblk mount umount sync: {}
  fd fdfind:
    options: -e|--extension= -t|--type= -d|--max-depth= -E|--exclude= -H|--hidden -I|--no-ignore -x|--exec=command -X|--exec-batch=command
    grammar: fd
  find gfind:
    grammar: find
    options: -name= -iname= -wholename|-path= -iwholename|-ipath= -regex= -iregex= -regextype= -lname= -ilname= -type= -xtype=
      -maxdepth= -mindepth= -size= -perm= -user= -group= -uid= -gid= -links= -inum= -samefile= -fstype= -used= -D=
      -mtime= -atime= -ctime= -mmin= -amin= -cmin= -newer= -anewer= -cnewer= -newermt= -newerat= -newerct=
      -printf= -fprint=write -fprint0=write -fls=write -fprintf==write -files0-from=read
  realpath: {options: --relative-to= --relative-base=, prints: path, when: [{any: --relative-to --relative-base, prints: unknown}]}
  readlink: {options: -f|--canonicalize -e|-m, when: [{any: --canonicalize -m, prints: path}]}
  dirname: {prints: dirname}
  basename: {options: -s|--suffix=, prints: basename}
  mktemp:
    options: -d|--directory -p= --tmpdir=? -t -u|--dry-run --suffix=
    prints: temp

  rm:
    is: abbreviates
    options: -r|-R|--recursive -f|--force -d|--dir -v|--verbose -i -I --interactive=? --one-file-system --no-preserve-root --preserve-root=?
    each: delete
    when: [{any: --recursive, add: tree}]
  rmdir unlink: {is: abbreviates, options: -p|--parents -v|--verbose, each: delete}
  rimraf del-cli: {each: delete+tree}
  trash trash-put: {each: delete+tree+moved}
  shred srm:
    is: abbreviates
    options: -n|--iterations= -s|--size= -u --remove=? -z|--zero -f|--force -v|--verbose --random-source=
    each: write
    when: [{any: -u --remove, add: delete}]
  cp:
    is: abbreviates
    options: -r|-R|--recursive -a|--archive -f|--force -i|--interactive -n|--no-clobber -p -u -v|--verbose -l|--link -s|--symbolic-link
      -t|--target-directory=dest+folder -T|--no-target-directory -S|--suffix=suffix -L|--dereference -P|--no-dereference --parents
    each: read+source
    last: dest
    when:
    - {any: --recursive --archive, add: tree}
    - {any: --no-target-directory, last: dest+text}
    - {any: -b --backup, suffix: "~"}
    - {any: --target-directory, last: read+source}
  mv:
    is: abbreviates
    options: -f|--force -i|--interactive -n|--no-clobber -u -v|--verbose -t|--target-directory=dest+folder -T|--no-target-directory -S|--suffix=suffix
    each: read+delete+moved+tree+source
    last: dest
    when:
    - {any: --no-target-directory, last: dest+text}
    - {any: -b --backup, suffix: "~"}
    - {any: --target-directory, last: read+delete+moved+tree+source}
  ln:
    is: abbreviates
    options: -s|--symbolic -f|--force -n|--no-dereference -r|--relative -v|--verbose -t|--target-directory=dest+folder
      -T|--no-target-directory -S|--suffix=suffix
    each: read+source
    last: dest
    default: .
    when:
    - {any: --symbolic, add: link}
    - {any: --no-target-directory --no-dereference, last: dest+text}
    - {any: -b --backup, suffix: "~"}
    - {any: --target-directory, last: read+source}
  install:
    is: abbreviates
    options: -d|--directory -D -m|--mode= -o|--owner= -g|--group= -t|--target-directory=dest+folder -v|--verbose -S|--suffix=suffix
    each: read+source
    last: dest
    when:
    - {any: -b --backup, suffix: "~"}
    - {any: --target-directory, last: read+source}
    - {any: --directory, each: write+folder, last: write+folder}
  ditto: {each: read+tree+source, last: dest+text}
  rename: {options: -n|--no-act, first: text, each: write, when: [{any: --no-act, dry: true}]}
  mkdir: {is: abbreviates, options: -p|--parents -m|--mode= -v|--verbose, each: write+folder}
  mkfifo: {options: -m|--mode=, each: write}
  touch: {is: abbreviates, options: -a -m -c|--no-create -d|--date= -r|--reference= -t=, each: write}
  truncate: {is: abbreviates, options: -s|--size= -r|--reference= -c|--no-create, each: write}
  fallocate: {options: -l|--length= -o|--offset=, each: write}
  chmod:
    is: abbreviates
    options: -R|--recursive -v|--verbose -f|--silent -c|--changes --reference= -r -w -x
    first: text
    each: write
    when: [{any: --recursive, add: tree}, {any: --reference -r -w -x, first: write}]
  chown chgrp:
    is: abbreviates
    options: -R|--recursive -v|--verbose -h|--no-dereference --reference= --from=
    first: text
    each: write
    when: [{any: --recursive, add: tree}, {any: --reference, first: write}]
  chattr setfacl: {options: -R|--recursive -m= -x=, each: write+exists, when: [{any: --recursive, add: tree}]}
  dd: {options: -if=read -of=write, each: keyed}
  mkfs mkfs.ext2 mkfs.ext3 mkfs.ext4 mkfs.xfs mkfs.btrfs mkfs.vfat mkfs.fat mkfs.ntfs mke2fs mkswap blkdiscard:
    {options: -t|--type= -L= -b= -n= -O= -E= -m=, first: write}
  wipefs: {options: -a|--all -o|--offset= -t|--types= -n|--no-act, when: [{any: --all --offset, unless: --no-act, each: write}]}
  fdisk sfdisk sgdisk parted: {options: -l|--list, first: write, when: [{any: --list, first: text}]}
  diskutil: {}

  rsync:
    options: -a|--archive -r|--recursive -n|--dry-run -v|--verbose -z|--compress -e|--rsh= -f|--filter= --exclude= --include=
      --exclude-from= --include-from= --files-from= --chmod= --chown= --port= --bwlimit= --link-dest= --rsync-path= --timeout=
      --log-file=write --del|--delete-before|--delete-during|--delete-after|--delete-delay|--delete-excluded|--delete --remove-source-files
    each: read+source+remote+contents
    last: dest+remote
    when:
    - {any: --archive --recursive, add: tree}
    - {any: --delete, last: dest+remote+delete}
    - {any: --remove-source-files, add: delete+moved}
    - {any: --dry-run, dry: true}
  scp:
    options: -r -i= -P= -o= -F= -J= -l= -c= -S=
    each: read+source+remote
    last: dest+remote
    when: [{any: -r, add: tree}]

  tar gtar bsdtar:
    is: bundled abbreviates
    options: -c|--create -x|--get|--extract -t|--list -r|--append -u|--update -f|--file=read -C|--directory=into -z|--gzip -j|--bzip2
      -J|--xz -v|--verbose -O|--to-stdout -T|--files-from=read -X|--exclude-from= --exclude= --strip-components= --transform=
      -I|--use-compress-program=shell --to-command=shell --remove-files --owner= --group= --mode= --mtime= -h|--dereference
    when:
    - {any: --create --append --update, each: read+tree+into, recast: {--file: write}}
    - {any: --remove-files, add: delete+moved}
    - {any: --extract, unless: --to-stdout, also: write+tree+into=.}
  zip:
    options: -r|--recurse-paths -m|--move -q|--quiet -j|--junk-paths -x|--exclude= -i|--include= -P|--password=
    first: write
    each: read
    when: [{any: --recurse-paths, each: read+tree}, {any: --move, each: read+delete+moved+tree}]
  unzip:
    options: -d=into -x= -P= -l -t -p -c -o -q -v -Z
    first: read
    when: [{unless: -l -t -p -c -v -Z, also: write+tree+into=.}]
  7z 7za 7zz:
    options: -o=?into -p=?
    commands:
      a u: {first: write, each: read+tree}
      x e: {first: read, also: write+tree+into=.}
      l t: {first: read}
  gzip pigz:
    is: abbreviates
    options: -c|--to-stdout|--stdout -d|--uncompress|--decompress -k|--keep -f|--force -r|--recursive -l|--list -t|--test -S|--suffix=suffix
    each: read+delete+moved
    suffix: .gz
    when: [{any: --decompress, suffix: "-"}, {any: --keep, each: read}, {any: --recursive, add: tree}, {any: --stdout --list --test, dry: true}]
  bzip2:
    options: -c|--stdout -d|--decompress -k|--keep -f|--force -t|--test
    each: read+delete+moved
    suffix: .bz2
    when: [{any: --decompress, suffix: "-"}, {any: --keep, each: read}, {any: --stdout --test, dry: true}]
  xz:
    options: -c|--stdout -d|--decompress -k|--keep -f|--force -l|--list -t|--test -T|--threads=
    each: read+delete+moved
    suffix: .xz
    when: [{any: --decompress, suffix: "-"}, {any: --keep, each: read}, {any: --stdout --list --test, dry: true}]
  zstd:
    options: -c|--stdout -d|--decompress -o=write --rm -l|--list -t|--test
    each: read
    when: [{unless: -o, suffix: .zst}, {any: --decompress, unless: -o, suffix: "-"}, {any: --rm, add: delete+moved}, {any: --stdout --list --test, dry: true}]
  gunzip bunzip2 unxz:
    options: -c|--to-stdout|--stdout -k|--keep -f|--force -l|--list -t|--test
    each: read+delete+moved
    suffix: "-"
    when: [{any: --keep, each: read}, {any: --stdout --list --test, dry: true}]
  zcat gzcat bzcat xzcat zstdcat zless zipinfo: {each: read}
