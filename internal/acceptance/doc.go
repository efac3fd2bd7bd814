// Package acceptance tests the core from outside, through its public API alone. It holds only tests.
//
// Tests on outside data read $TOOLTAG_CORPUS/data and skip without it. TOOLTAG_LONG=1 selects the long forms.
package acceptance
