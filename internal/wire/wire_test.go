package wire_test

import (
	"encoding/json"
	"encoding/json/jsontext"
	stdjson "encoding/json/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tooltag/tooltag/internal/wire"
)

type streamed struct{ N int }

func (s streamed) MarshalJSONTo(enc *jsontext.Encoder) error {
	return stdjson.MarshalEncode(enc, []int{s.N})
}

type Inner struct {
	Small  float32 `json:"small,omitempty"`
	Quoted uint64  `json:"quoted,string"`
}

type record struct {
	*Inner
	Text     string
	Bytes    []byte
	Array    [2]byte
	Floats   []float64
	ByID     map[int8]*bool `json:"byId,omitempty"`
	Wait     time.Duration  `json:"wait,omitzero"`
	Streamed []streamed
}

func TestTheEncoderAgreesWithTheStandardOne(t *testing.T) {
	standard := stdjson.JoinOptions(
		json.DefaultOptionsV1(), stdjson.FormatNilSliceAsNull(false), stdjson.FormatNilMapAsNull(false),
		jsontext.EscapeForHTML(false), jsontext.EscapeForJS(false),
		stdjson.WithMarshalers(stdjson.MarshalFunc(func(d time.Duration) ([]byte, error) { return json.Marshal(d.String()) })),
	)
	records := rapid.Make[record]()
	rapid.Check(t, func(t *rapid.T) {
		value := records.Draw(t, "value")
		value.Text += string(value.Bytes) // mostly not UTF-8
		want, err := stdjson.Marshal(value, standard)
		require.NoError(t, err)
		var got string
		require.NoError(t, wire.Write(&got, value))
		require.Equal(t, string(want), got)

		var back struct {
			Wait time.Duration `json:"wait"`
		}
		require.NoError(t, wire.Unmarshal([]byte(got), &back))
		require.Equal(t, value.Wait, back.Wait)
	})
}
