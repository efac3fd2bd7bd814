package agent

import (
	"encoding/json/jsontext"
	"strings"

	"github.com/tooltag/tooltag/internal/wire"
)

// Partial returns as much of the answer of [RunAs] as an [EventPartial] holds, for display. The value is unchecked,
// and its last string may be unfinished. Partial reports false if the event holds nothing that can be shown yet.
func Partial[T any](e Event) (T, bool) {
	var answer box[T]
	if e.Kind != EventPartial {
		return answer.Value, false
	}
	var into any = &answer.Value
	if (answerOf[T]{}).boxed() {
		into = &answer
	}
	err := wire.Unmarshal([]byte(closeJSON(e.Text)), into)
	return answer.Value, err == nil
}

// closeJSON makes a whole value of the start of one. It returns "" if text stops inside an escape.
func closeJSON(text string) string {
	padded := text + `"` // ends a string that is open
	dec := jsontext.NewDecoder(strings.NewReader(padded))
	end := 0 // of the last token after which only brackets are missing
	for {
		token, err := dec.ReadToken()
		offset := int(dec.InputOffset())
		if err != nil {
			if offset < len(text) && strings.Contains(text[offset:], `"`) {
				return ""
			}
			break
		}
		within, length := dec.StackIndex(dec.StackDepth())
		isName := within == '{' && length%2 == 1
		mayGrow := token.Kind() == '0' && offset == len(text)
		if !isName && !mayGrow {
			end = offset
		}
		if dec.StackDepth() == 0 {
			break
		}
	}
	closed := []byte(padded[:end])
	for depth := dec.StackDepth(); depth > 0; depth-- {
		if within, _ := dec.StackIndex(depth); within == '{' {
			closed = append(closed, '}')
		} else {
			closed = append(closed, ']')
		}
	}
	return string(closed)
}
