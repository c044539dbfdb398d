package launch

import "os"

var relayed = []os.Signal{os.Interrupt}

// cameFromTerminal always holds: a console tells all its processes.
func cameFromTerminal(os.Signal) bool { return true }
