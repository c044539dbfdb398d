// Command empty is the least that a hook client written in Go could cost.
package main

import _ "net"

func main() {}
