package wire

// moveMarkers hands the cache marker of each dropped entry of a list to the
// nearest entry before it that stays, or failing that to the first one after.
// It records in moved how many bytes of each dropped entry live on that way.
//
// An entry that has a marker keeps it, and the other is lost. So the number of
// markers never grows, and none passes another, which keeps their TTLs in order.
func moveMarkers(ed editor, list value, moved map[value]int) {
	var carrier, waiting value
	var taken bool
	for entry := range list.children {
		switch {
		case ed.dropped(entry):
			if !waiting.exists() && markerOf(entry).exists() {
				waiting = entry
			}
		case !isDeferred(definitionIn(entry)):
			carrier, taken = entry, markerOf(entry).exists()
		}
		if !waiting.exists() || !carrier.exists() {
			continue
		}
		if !taken {
			marker := markerOf(waiting).raw()
			ed.set(carrier, keyCacheControl, string(marker))
			moved[waiting] = len(`,"cache_control":`) + len(marker)
		}
		waiting, taken = value{}, true
	}
}

func markerOf(entry value) value {
	if marker := entry.get(keyCacheControl); marker.exists() {
		return marker
	}
	return definitionIn(entry).get(keyCacheControl)
}

// definitionIn looks inside a tool_addition block. Any other entry is its own.
func definitionIn(entry value) value {
	if definition := entry.get(keyTool).get(keyDefinition); definition.exists() {
		return definition
	}
	return entry
}
