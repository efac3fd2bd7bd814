package naming_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tooltag/tooltag/internal/naming"
)

func TestInitialismsStayWhole(t *testing.T) {
	for name, want := range map[string][2]string{
		"GetUserByID": {"getUserByID", "get_user_by_id"},
		"URLFetch":    {"urlFetch", "url_fetch"},
		"ID":          {"id", "id"},
		"IDsFor":      {"idsFor", "ids_for"},
		"APIsFor":     {"apisFor", "apis_for"},
		"URLIsValid":  {"urlIsValid", "url_is_valid"},
		"PDFAsImage":  {"pdfAsImage", "pdf_as_image"},
		"IPv6Lookup":  {"ipv6Lookup", "ipv6_lookup"},
		"S3Upload":    {"s3Upload", "s3_upload"},
		"Get_User":    {"get_User", "get_user"},
	} {
		assert.Equal(t, want, [2]string{naming.Camel(name), naming.Join(name, "_")})
	}
}
