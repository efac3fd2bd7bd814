package natstool

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/tooltag/tooltag"
)

// listing is one tool in a worker's catalog.
type listing struct {
	// Revision is the digest of the definition. It is part of the tool's subject, so a call goes only to the workers
	// that have the definition which it was checked against.
	Revision   string             `json:"revision"`
	Definition tooltag.Definition `json:"definition"`
}

// catalog is the definitions that a worker publishes.
type catalog struct {
	listings []listing
	body     []byte
	digest   string
}

func newCatalog(tools []*tooltag.Tool) (catalog, error) {
	listings := make([]listing, len(tools))
	for i, tool := range tools {
		def := tool.Definition()
		body, err := marshal(def)
		if err != nil {
			return catalog{}, fmt.Errorf("natstool: encoding the definition of %s: %w", def.Name, err)
		}
		listings[i] = listing{Revision: digest(body), Definition: def}
	}
	body, err := marshal(listings)
	return catalog{listings: listings, body: body, digest: digest(body)}, err
}

func parseListings(body []byte) ([]listing, error) {
	var listings []listing
	if err := json.Unmarshal(body, &listings); err != nil {
		return nil, err
	}
	for _, l := range listings {
		if !token.MatchString(l.Definition.Name) || !token.MatchString(l.Revision) {
			return nil, fmt.Errorf("tool %.80q, revision %.80q, cannot be part of a subject", l.Definition.Name, l.Revision)
		}
	}
	return listings, nil
}

// marshal leaves "<" and "&" alone, so that a schema has the same bytes on both sides.
func marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return out.Bytes(), err
}

func digest(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:8])
}
