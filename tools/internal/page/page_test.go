package page_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tooltag/tooltag/tools/internal/page"
	"github.com/tooltag/tooltag/tools/internal/web"
)

func TestUndeclaredCharsetWhereverASCIIEnds(t *testing.T) {
	for sent, want := range map[string]string{"é": "é", "日本語です": "日本語です", "😀😀": "😀😀", "\xe9t\xe9": "été"} {
		for _, n := range []int{0, 1, 1010, 1015, 1016, 1017, 1018, 1019, 1020, 1021, 1022, 1023, 1024, 5000} {
			ascii := strings.Repeat("a", n)
			got, err := page.Read(t.Context(), web.Resource{
				URL: &url.URL{}, Header: http.Header{"Content-Type": {"text/plain"}}, Body: []byte(ascii + sent),
			}, page.Auto)
			require.NoError(t, err)
			require.Equal(t, want, strings.TrimPrefix(got.Text, ascii), "after %d bytes", n)
		}
	}
}
