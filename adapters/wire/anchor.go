package wire

import (
	"encoding/binary"
	"encoding/hex"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"
)

const (
	anchorLength = 16 // a 64-bit hash in hex
	sampleLength = 64 // bytes from each of a long text's start, middle and end
)

// Anchors returns an opaque name for each message or input item. A name stays
// the same in later requests and in other processes, and changes when that
// message or an earlier one is replaced.
//
// It is made of the speaker, the ids, and a sample of each text. It leaves out
// what clients rewrite within a conversation: cache markers, the choice between
// a string and one text block, system text, thinking and tool output.
func (r *Request) Anchors() []string {
	digits := make([]byte, 0, len(r.turns)*anchorLength)
	for _, t := range r.turns {
		digits = appendAnchor(digits, t.hash)
	}
	all, anchors := string(digits), make([]string, len(r.turns))
	for i := range anchors {
		anchors[i] = all[i*anchorLength : (i+1)*anchorLength]
	}
	return anchors
}

// Tail returns the anchor at which new advice can go now. It returns "" when
// there is none: a call is unanswered, a server tool or programmatic call is
// pending, or the model has the last word, as in a prefill.
func (r *Request) Tail() string {
	i := r.lastBefore(len(r.turns))
	if i < 0 || !r.turns[i].open {
		return ""
	}
	return string(appendAnchor(nil, r.turns[i].hash))
}

// Opening returns the anchor of the first user message, which tells one
// conversation from another, or "". The first anchor of all may be that of a
// system message, and those are all alike.
func (r *Request) Opening() string { return firstAnchorOf(user, slices.All(r.turns)) }

// LastReply returns the anchor of the model's last turn, or "". Later requests
// hold it for as long as no summary has replaced the history.
func (r *Request) LastReply() string { return firstAnchorOf(model, slices.Backward(r.turns)) }

func firstAnchorOf(who speaker, turns iter.Seq2[int, turn]) string {
	for _, t := range turns {
		if t.speaker == who {
			return string(appendAnchor(nil, t.hash))
		}
	}
	return ""
}

func appendAnchor(dst []byte, hash uint64) []byte {
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], hash)
	return hex.AppendEncode(dst, sum[:])
}

// openTurns finds the turns that the advice is anchored to and may follow.
func (r *Request) openTurns(advice []Advice) map[string]*turn {
	if len(advice) == 0 {
		return nil
	}
	found := make(map[string]*turn, len(advice))
	for _, a := range advice {
		found[a.Anchor] = nil
	}
	anchor := make([]byte, 0, anchorLength)
	for i := range r.turns {
		if t := &r.turns[i]; t.open {
			anchor = appendAnchor(anchor[:0], t.hash)
			if _, wanted := found[string(anchor)]; wanted {
				found[string(anchor)] = t
			}
		}
	}
	return found
}

// hashTurns chains each turn's hash from that of the one before.
func (r *Request) hashTurns() {
	hash := xxhash.Sum64(r.root.get(keyPreviousResponseID).raw())
	buf := make([]byte, 0, 1024)
	for i := range r.turns {
		t := &r.turns[i]
		buf = append(binary.BigEndian.AppendUint64(buf[:0], hash), byte(t.speaker))
		buf = appendIDs(buf, t.entry)
		if t.speaker == user || t.speaker == model {
			for text := range t.content.texts {
				buf = appendSample(buf, text)
			}
		}
		hash = xxhash.Sum64(buf)
		t.hash = hash
	}
}

// appendIDs adds the ids of an entry, and those of its blocks and calls.
func appendIDs(buf []byte, object value) []byte {
	for member := range object.children {
		switch member.node().key {
		case keyID, keyCallID, keyToolCallID, keyToolUseID:
			buf = appendSample(buf, member)
		case keyContent, keyToolCalls:
			for element := range member.children {
				buf = appendIDs(buf, element)
			}
		default:
		}
	}
	return buf
}

// appendSample adds a string's length and a bounded part of it. An empty string
// adds nothing, since clients write it as null too.
func appendSample(buf []byte, s value) []byte {
	if !s.hasText() {
		return buf
	}
	raw := s.raw()
	buf = binary.AppendUvarint(buf, uint64(len(raw)))
	if len(raw) <= 3*sampleLength {
		return append(buf, raw...)
	}
	for _, at := range [...]int{0, (len(raw) - sampleLength) / 2, len(raw) - sampleLength} {
		buf = append(buf, raw[at:at+sampleLength]...)
	}
	return buf
}
