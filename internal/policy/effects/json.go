package effects

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// In JSON, a list is an object with a field for each effect: {"remove": [{"tool": …}], "gate": {"effect": "deny", …}}.
// That is the form of data.tmpolicy.decision, and of format 1 of the decision log.

var errNoObject = errors.New("a verdict must be an object")

// UnmarshalJSON implements json.Unmarshaler.
func (v *Verdict) UnmarshalJSON(text []byte) error {
	object := gjson.ParseBytes(text)
	if !object.IsObject() {
		return errNoObject
	}
	*v = Verdict{Items: listIn(object), Shadow: listIn(object.Get("shadow"))}
	return nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (l *List) UnmarshalJSON(text []byte) error {
	var verdict Verdict
	err := verdict.UnmarshalJSON(text)
	*l = verdict.Items
	return err
}

func listIn(object gjson.Result) (list List) {
	fields, table := object.Map(), Table()
	for i := range table {
		row := &table[i]
		for _, item := range fields[row.Field()].Array() { // of one, for a value that is no array
			if !row.IsGate() || item.Get("effect").Str == row.Name {
				list = append(list, itemIn(row, item))
			}
		}
	}
	return list
}

func itemIn(row *Row, object gjson.Result) Item {
	item, more := Item{Effect: row.Name}, []string(nil)
	object.ForEach(func(key, value gjson.Result) bool {
		switch name := key.Str; {
		case name == row.Subject:
			item.Subject = value.String()
		case name == row.Detail:
			item.Detail = value.String()
		case name == "rule":
			item.Rule = value.Str
		case name == "layer":
			item.Layer = value.Str
		case name != "effect" || !row.IsGate():
			more = append(more, key.Raw+":"+value.Raw)
		}
		return true
	})
	item.More = objectOf(more)
	return item
}

// MarshalJSON implements json.Marshaler.
func (v Verdict) MarshalJSON() ([]byte, error) {
	out := v.Items.appendFields([]byte{'{'})
	if v.Shadow != nil {
		out = append(v.Shadow.appendFields(append(appendName(out, "shadow"), '{')), '}')
	}
	return append(out, '}'), nil
}

// MarshalJSON implements json.Marshaler.
func (l List) MarshalJSON() ([]byte, error) {
	return Verdict{Items: l}.MarshalJSON()
}

func (l List) appendFields(out []byte) []byte {
	for len(l) > 0 {
		row := l[0].Row()
		if out = appendName(out, row.Field()); row.isSingle() {
			out, l = l[0].AppendJSON(out), l[1:]
			continue
		}
		for separator := byte('['); len(l) > 0 && l[0].Effect == row.Name; separator = ',' {
			out, l = l[0].AppendJSON(append(out, separator)), l[1:]
		}
		out = append(out, ']')
	}
	return out
}

// AppendJSON writes the item under the field names that its rule gave it.
func (i Item) AppendJSON(out []byte) []byte {
	row := i.Row()
	field := func(name, text string, isWanted bool) {
		if isWanted {
			out, _ = jsontext.AppendQuote(appendName(out, name), text) // it mends invalid UTF-8, which is all that it reports
		}
	}
	out = append(out, '{')
	field("effect", i.Effect, row.IsGate())
	field(row.Subject, i.Subject, row.Subject != "")
	field("rule", i.Rule, i.Rule != "")
	field(row.Detail, i.Detail, row.Detail != "")
	field("layer", i.Layer, i.Layer != "")
	if len(i.More) > len("{}") {
		return append(separate(out), i.More[1:]...)
	}
	return append(out, '}')
}

func appendName(out []byte, name string) []byte {
	return append(append(append(separate(out), '"'), name...), `":`...)
}

func separate(out []byte) []byte {
	if out[len(out)-1] == '{' {
		return out
	}
	return append(out, ',')
}
