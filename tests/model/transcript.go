package model

import (
	"fmt"
	"strings"
)

// transcript shows each request with what it added since the model last spoke, for a failed test's log.
func transcript(requests []*Request) string {
	var out strings.Builder
	out.WriteString("the model received:\n")
	for i, r := range requests {
		fmt.Fprintf(&out, "%d. %s of %q: %d tools, %d messages\n", i+1, r.Kind, r.Marker, len(r.Tools), len(r.Messages))
		start := len(r.Messages)
		for start > 0 && r.Messages[start-1].Role != "assistant" {
			start--
		}
		for _, message := range r.Messages[max(start-1, 0):] {
			for _, result := range message.Results {
				fmt.Fprintf(&out, "    result: %.300q\n", result.Text)
			}
			if message.Text != "" {
				fmt.Fprintf(&out, "    %s: %.120q\n", message.Role, message.Text)
			}
			for _, call := range message.Calls {
				fmt.Fprintf(&out, "    call: %s %.120s\n", call.Name, call.Args)
			}
		}
	}
	return out.String()
}
