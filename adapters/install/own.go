package install

import (
	"bytes"
	"errors"
)

// OwnFile is a file that is tmpolicy's alone, for a host that reads a whole folder of them.
type OwnFile struct {
	Write func(Client) ([]byte, error)
	// Read returns the client that the text runs, or nil when Write did not make it.
	Read func(text []byte) Client
}

var _ Format = OwnFile{}

func (f OwnFile) add(text []byte, client Client) ([]byte, error) {
	if _, err := f.client(text); err != nil {
		return nil, err
	}
	written, err := f.Write(client)
	if bytes.Equal(written, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))) {
		return text, err // as git checks it out on Windows
	}
	return written, err
}

func (f OwnFile) remove(text []byte) ([]byte, error) {
	_, err := f.client(text)
	return nil, err
}

func (f OwnFile) client(text []byte) (Client, error) {
	client := f.Read(text)
	if client == nil && len(text) > 0 {
		return nil, errors.New("this is not a file that tmpolicy wrote; move it away")
	}
	return client, nil
}
