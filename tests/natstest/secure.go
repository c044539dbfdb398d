package natstest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

// WriteCertificate writes NAME.crt and NAME.key for 127.0.0.1. The certificate is its own authority.
func WriteCertificate(name string) error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = filepath.Base(name)
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	return errors.Join(certificateErr, keyErr,
		os.WriteFile(name+".crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600),
		os.WriteFile(name+".key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
}

// StartSecure is Start for a cluster that demands TLS, a client certificate and a user's JWT. It writes what a client
// needs to dir: nats-ca.crt, nats-client.crt, nats-client.key, and tmpolicy.creds for a user who may use only these subjects.
func StartSecure(dir string, publish, subscribe []string) (*Cluster, error) {
	server, client, creds := filepath.Join(dir, "nats-ca"), filepath.Join(dir, "nats-client"), filepath.Join(dir, "tmpolicy.creds")
	var failure error
	newKey := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		pair, _ := nkeys.CreatePair(kind) // it fails only on an unknown kind
		public, _ := pair.PublicKey()
		return pair, public
	}
	sign := func(claims jwt.Claims, issuer nkeys.KeyPair) string {
		token, err := claims.Encode(issuer)
		failure = errors.Join(failure, err)
		return token
	}
	operatorKey, operatorID := newKey(nkeys.PrefixByteOperator)
	_, systemID := newKey(nkeys.PrefixByteAccount)
	accountKey, accountID := newKey(nkeys.PrefixByteAccount)
	userKey, userID := newKey(nkeys.PrefixByteUser)

	account, user := jwt.NewAccountClaims(accountID), jwt.NewUserClaims(userID)
	account.Limits.DiskStorage = jwt.NoLimit
	user.Pub.Allow, user.Sub.Allow = publish, subscribe
	security := fmt.Sprintf(`tls {cert_file: %q, key_file: %q, ca_file: %q, verify: true}
operator: %q, system_account: %q, resolver: MEMORY, resolver_preload: {%[5]q: %q, %q: %q}`,
		server+".crt", server+".key", client+".crt", sign(jwt.NewOperatorClaims(operatorID), operatorKey),
		systemID, sign(jwt.NewAccountClaims(systemID), operatorKey), accountID, sign(account, operatorKey))
	seed, _ := userKey.Seed() // a pair that was just made has one
	text, err := jwt.FormatUserConfig(sign(user, accountKey), seed)
	if err := errors.Join(failure, err, os.WriteFile(creds, text, 0o600), WriteCertificate(server), WriteCertificate(client)); err != nil {
		return nil, err
	}
	return start(3, security, nats.UserCredentials(creds), nats.RootCAs(server+".crt"), nats.ClientCert(client+".crt", client+".key"))
}
