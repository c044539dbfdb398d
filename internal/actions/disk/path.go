package disk

import (
	"path"
	"strings"
)

func hasDrive(name string) bool {
	return len(name) >= 2 && name[1] == ':' && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z'
}

// IsWindows reports whether a path starts with a drive or a share.
func IsWindows(name string) bool {
	return hasDrive(name) && (len(name) == 2 || name[2] == '/' || name[2] == '\\') || strings.HasPrefix(name, `\\`)
}

// split parts an absolute path into its volume, which is empty on POSIX, and the rest.
func split(name string) (volume, rest string) {
	if hasDrive(name) {
		return name[:2], name[2:]
	}
	if strings.HasPrefix(name, "//") {
		if parts := strings.SplitN(name[2:], "/", 3); len(parts) >= 2 {
			end := len(parts[0]) + len(parts[1]) + 3
			return name[:end], name[end:]
		}
	}
	return "", name
}

// Clean removes "." and ".." from a path that Join returned.
func Clean(name string) string {
	volume, rest := split(name)
	if volume == "" {
		return path.Clean(name)
	}
	return volume + path.Clean("/"+rest)
}

// Parent returns the folder of a clean path. A root is its own parent.
func Parent(name string) string {
	volume, rest := split(name)
	return volume + rest[:max(strings.LastIndexByte(rest, '/'), min(1, len(rest)))]
}

// Child returns the path of a name in a clean folder.
func Child(dir, name string) string {
	if name == "" {
		return dir
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

// Join makes a name absolute, with forward slashes. It keeps "..", whose meaning depends on links.
func (d *Disk) Join(dir, name string) string {
	if d.Windows || IsWindows(name) {
		name = windowsForm(name)
		switch {
		case hasDrive(name) && len(name) > 2 && name[2] != '/' && strings.HasPrefix(dir, name[:2]):
			name = name[2:] // C:a starts from the current folder
		case hasDrive(name):
			return name[:2] + "/" + strings.TrimPrefix(name[2:], "/")
		case strings.HasPrefix(name, "//"), isDevice(name):
			return name
		case name == "/tmp", strings.HasPrefix(name, "/tmp/"): // as Git Bash mounts it
			return d.Temp + name[len("/tmp"):]
		case strings.HasPrefix(name, "/"):
			volume, _ := split(dir)
			return volume + name
		}
	}
	if strings.HasPrefix(name, "/") {
		for strings.HasPrefix(name, "//") {
			name = name[1:]
		}
		// These are links that would lead to the daemon's folders, not the shell's.
		if rest, ok := strings.CutPrefix(name, "/proc/self/cwd/"); ok {
			return Child(dir, rest)
		}
		if rest, ok := strings.CutPrefix(name, "/proc/self/root/"); ok {
			return "/" + strings.TrimLeft(rest, "/")
		}
		return name
	}
	return Child(dir, name)
}

// Abs returns the clean, absolute form of a name.
func (d *Disk) Abs(dir, name string) string { return Clean(d.Join(dir, name)) }

// windowsForm gives the many spellings of one Windows path a single form.
func windowsForm(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if strings.HasPrefix(name, "//?/") || strings.HasPrefix(name, "//./") {
		if rest := name[4:]; hasDrive(rest) {
			name = rest
		} else if len(rest) > 4 && strings.EqualFold(rest[:4], "UNC/") {
			name = "/" + rest[3:]
		}
	}
	for _, mount := range []string{"/cygdrive/", "/mnt/", "/"} {
		if rest, ok := strings.CutPrefix(name, mount); ok && rest != "" && hasDrive(rest[:1]+":") && (len(rest) == 1 || rest[1] == '/') {
			name = rest[:1] + ":" + rest[1:]
			break
		}
	}
	if hasDrive(name) {
		name = strings.ToUpper(name[:1]) + name[1:]
	}
	// Windows opens ".env" for ".env.", ".env " and ".env::$DATA".
	volume, rest := split(name)
	parts := strings.Split(rest, "/")
	for i, part := range parts {
		part, _, _ = strings.Cut(part, ":")
		if trimmed := strings.TrimRight(part, ". "); trimmed != "" {
			parts[i] = trimmed
		}
	}
	return volume + strings.Join(parts, "/")
}

// Within returns a clean path relative to a folder, which is "" for the folder itself.
func (d *Disk) Within(dir, name string) (rel string, ok bool) {
	if dir == "" || len(name) < len(dir) {
		return "", false
	}
	if head := name[:len(dir)]; head != dir && (!d.FoldsCase || !strings.EqualFold(head, dir)) {
		return "", false
	}
	if rel = name[len(dir):]; rel == "" || strings.HasSuffix(dir, "/") {
		return rel, true
	}
	return rel[1:], rel[0] == '/'
}

func isDevice(name string) bool {
	switch name {
	case "/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom":
		return true
	}
	for _, folder := range []string{"/dev/fd/", "/proc/self/fd/", "/dev/pts/"} {
		if number, ok := strings.CutPrefix(name, folder); ok {
			return number != "" && strings.Trim(number, "0123456789") == ""
		}
	}
	return false
}
