package dialect

import (
	"slices"

	"github.com/tidwall/sjson"
)

// Reply is what a hook answers, for any host. The zero value is no opinion.
type Reply struct {
	// Effect is "deny" or "ask" for a call that is gated, with its Reason.
	Effect, Reason string
	// Block is why a prompt is not to be sent, or an agent not to stop.
	Block string
	// Args replaces a call's arguments, and Result its result. Both are JSON, in the host's own shape.
	Args, Result string
	// Text is for the model.
	Text string
	// Failure tells a plugin why it gets no answer.
	Failure string
}

// Layout says where a host wants each part of a Reply, as dotted paths into a JSON object.
// A part with no path is left out.
type Layout struct {
	// Hook is where the hook's own name goes, beside a gate or a text.
	Hook                          string
	Effect, DenyReason, AskReason string
	// Block is where the word "block" goes, beside the BlockReason.
	Block, BlockReason string
	Args, Result       string
	// ArgsEffect is the effect without which the host would drop Args.
	ArgsEffect    string
	Text, Failure string
	// Tell is where a message for the human goes: in the reply, or else in the object TellLine, on a line before the reply.
	Tell, TellLine string
}

// Encode words a reply for the host.
func (d Dialect) Encode(hook string, reply Reply) []byte {
	if slices.Contains(d.PlainHooks, hook) {
		return []byte(reply.Text)
	}
	out := []byte("{}")
	set := func(path, value string) {
		if path != "" && value != "" {
			out, _ = sjson.SetBytes(out, path, value) // the paths are the hosts' plain field names
		}
	}
	for _, raw := range [][2]string{{d.Layout.Args, reply.Args}, {d.Layout.Result, reply.Result}} {
		if raw[0] != "" && raw[1] != "" {
			out, _ = sjson.SetRawBytes(out, raw[0], []byte(raw[1]))
		}
	}
	if reply.Effect == "" && reply.Args != "" {
		reply.Effect = d.Layout.ArgsEffect
	}
	if reply.Effect != "" || reply.Text != "" || reply.Args != "" || reply.Result != "" {
		set(d.Layout.Hook, hook)
	}
	set(d.Layout.Effect, reply.Effect)
	switch reply.Effect {
	case "deny":
		set(d.Layout.DenyReason, "tmpolicy: "+reply.Reason)
	case "ask":
		set(d.Layout.AskReason, "tmpolicy: "+reply.Reason)
	}
	if reply.Block != "" {
		set(d.Layout.Block, "block")
		set(d.Layout.BlockReason, "tmpolicy: "+reply.Block)
	}
	set(d.Layout.Text, reply.Text)
	set(d.Layout.Failure, reply.Failure)
	return out
}

// Tell adds a message for the human to an encoded reply.
func (d Dialect) Tell(reply []byte, message string) []byte {
	// Neither can fail, since the path is a plain field name.
	if d.Layout.TellLine == "" {
		reply, _ = sjson.SetBytes(reply, d.Layout.Tell, message)
		return reply
	}
	line, _ := sjson.Set(d.Layout.TellLine, d.Layout.Tell, message)
	return append([]byte(line+"\n"), reply...)
}
