package wire_test

import (
	"encoding/json"
	"encoding/json/jsontext"
	stdjson "encoding/json/v2"
	"errors"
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

func TestANumberKeepsItsFormWhereverItStands(t *testing.T) {
	got, err := wire.Marshal(struct {
		Quoted json.Number `json:",string"`
		Keys   map[json.Number]int
		Any    []any
	}{"3", map[json.Number]int{"1": 1}, []any{json.Number("1.50"), new(json.Number("2"))}})
	require.NoError(t, err)
	require.Equal(t, `{"Quoted":"3","Keys":{"1":1},"Any":[1.50,2]}`, string(got))
}

type declining struct{ Secret string }

func (declining) MarshalJSONTo(*jsontext.Encoder) error { return errors.ErrUnsupported }

func TestATypeThatDeclinesIsNotWrittenFieldByField(t *testing.T) {
	_, err := wire.Marshal(declining{"s"})
	require.ErrorContains(t, err, "unsupported")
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
