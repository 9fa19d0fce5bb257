package oauth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

const assertionLife = 5 * time.Minute

// assertion gives the JWT by which a client with a private key proves who it is (RFC 7523). The JWT libraries fill
// their tables at load, which every host would pay for.
func (c *Client) assertion(e endpoint) (string, error) {
	key, err := readKey(c.PrivateKeyFile)
	if err != nil {
		return "", err
	}
	algorithm, sign := signer(key)
	if sign == nil {
		return "", errors.New("the key is none of RSA, P-256, P-384 and Ed25519")
	}
	encode, now := base64.RawURLEncoding.EncodeToString, time.Now()
	header := wire.Open(nil).String("alg", algorithm).String("typ", "JWT").Text("kid", c.KeyID).Close()
	claims := wire.Open(nil).String("iss", e.ClientID).String("sub", e.ClientID).String("aud", e.Issuer).String("jti", rand.Text()).
		Int("iat", now.Unix()).Int("exp", now.Add(assertionLife).Unix()).Close()
	signed := encode(header) + "." + encode(claims)
	signature, err := sign([]byte(signed))
	return signed + "." + encode(signature), err
}

func signer(key any) (algorithm string, sign func(message []byte) ([]byte, error)) {
	switch key := key.(type) {
	case *rsa.PrivateKey:
		return "RS256", func(message []byte) ([]byte, error) {
			return crypto.SignMessage(key, rand.Reader, message, crypto.SHA256)
		}
	case ed25519.PrivateKey:
		return "EdDSA", func(message []byte) ([]byte, error) { return ed25519.Sign(key, message), nil }
	case *ecdsa.PrivateKey:
		bits := key.Params().BitSize
		if hash, known := map[int]crypto.Hash{256: crypto.SHA256, 384: crypto.SHA384}[bits]; known {
			return fmt.Sprint("ES", bits), func(message []byte) ([]byte, error) {
				digest := hash.New()
				digest.Write(message)
				r, s, err := ecdsa.Sign(rand.Reader, key, digest.Sum(nil))
				if err != nil {
					return nil, err
				}
				return append(r.FillBytes(make([]byte, bits/8)), s.FillBytes(make([]byte, bits/8))...), nil
			}
		}
	}
	return "", nil
}

// readKey finds the private key in a PEM file, which may also hold a certificate or a curve's parameters.
func readKey(path string) (any, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _ := media.DecodeText(string(content)) // PEM is ASCII, and what stands around it may be in any encoding
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		switch block.Type {
		case "PRIVATE KEY":
			return x509.ParsePKCS8PrivateKey(block.Bytes)
		case "RSA PRIVATE KEY":
			return x509.ParsePKCS1PrivateKey(block.Bytes)
		case "EC PRIVATE KEY":
			return x509.ParseECPrivateKey(block.Bytes)
		}
	}
	return nil, errors.New("it holds no unencrypted private key in PEM")
}
