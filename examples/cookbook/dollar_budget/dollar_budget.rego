package tmpolicy.rules.dollar_budget

deny contains {"reason": sprintf("this tree has spent its %v dollars", [data.config.dollars])} if {
	input.type == "tool.call"
	_spent >= data.config.dollars
}

_spent := sum([cost |
	some model, tokens in data.graph.usage[input.session].tree.models
	some kind, price in object.get(data.config.prices, model, data.config.prices.other)
	cost := (tokens[kind] * price) / 1000000
])
