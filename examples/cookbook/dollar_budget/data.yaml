config:
  dollars: 5
  prices: # made up, in dollars for a million
    small: {input_tokens: 1, output_tokens: 5, cache_read_tokens: 0.1, cache_write_tokens: 1.25}
    other: {input_tokens: 5, output_tokens: 25, cache_read_tokens: 0.5, cache_write_tokens: 6.25}
