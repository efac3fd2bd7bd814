module github.com/tooltag/tooltag/examples

go 1.26.0

require github.com/tooltag/tooltag v0.0.0-00010101000000-000000000000

replace github.com/tooltag/tooltag => ../
