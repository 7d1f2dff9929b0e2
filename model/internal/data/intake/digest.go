package intake

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/data/reads"
)

// digestKey is never stored, so nobody can test a guess against the digests in a recording.
var digestKey = []byte(rand.Text())

const digestBytes = 6

// appendDigests adds a member that holds a digest of each of the object's fields. The object's name is part of each
// digest, so that two variables with one value do not show that they have it.
func appendDigests(out []byte, object gjson.Result) []byte {
	mac, name := hmac.New(sha256.New, digestKey), object.Get("name").Str
	out = append(out, `"`+reads.Digests+`":{`...)
	start := len(out)
	object.ForEach(func(field, value gjson.Result) bool {
		if field.Str == "name" {
			return true
		}
		mac.Reset()
		mac.Write([]byte(name + "\x00" + field.Str + "\x00"))
		mac.Write(compact(value.Raw))
		if len(out) > start {
			out = append(out, ',')
		}
		out = append(append(out, field.Raw...), `:"`...)
		out = append(base64.RawURLEncoding.AppendEncode(out, mac.Sum(nil)[:digestBytes]), '"')
		return true
	})
	return append(out, '}')
}

// compact removes the indentation that a dump may have.
func compact(raw string) []byte {
	var out bytes.Buffer
	if !strings.Contains(raw, "\n") || json.Compact(&out, []byte(raw)) != nil {
		return []byte(raw)
	}
	return out.Bytes()
}
