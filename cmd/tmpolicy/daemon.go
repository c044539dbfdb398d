package main

import (
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tmpolicy/tmpolicy/internal/service/client"
)

// askDaemon decodes the answer of a daemon that is running.
func askDaemon(method, target string, into any) error {
	c, err := client.New(time.Minute)
	if err != nil {
		return err
	}
	body, err := c.Do(method, target, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}
