package main

import (
	"errors"
	"math"
)

// Calculator declares its tools the usual way: with a tool tag on each method's arguments.
type Calculator struct{}

// Answer is the result of every operation. Its tags describe it in the output schema.
type Answer struct {
	Value float64 `json:"value" param:"number: The computed value"`
}

// AddArgs are the arguments of Add.
type AddArgs struct {
	_     struct{}  `tool:"Adds a list of numbers" hints:"readonly"`
	Terms []float64 `json:"terms" param:"number[]: The numbers to add" validate:"min=2"`
}

// Add sums the terms.
func (Calculator) Add(in AddArgs) (Answer, error) {
	var sum float64
	for _, term := range in.Terms {
		sum += term
	}
	return answer(sum)
}

// PowerArgs are the arguments of Power.
type PowerArgs struct {
	_        struct{} `tool:"Raises a number to a power" hints:"readonly"`
	Base     float64  `json:"base" param:"number: The number to raise"`
	Exponent float64  `json:"exponent" param:"number: The power to raise it to" default:"2"`
}

// Power raises the base to the exponent.
func (Calculator) Power(in PowerArgs) (Answer, error) {
	return answer(math.Pow(in.Base, in.Exponent))
}

func answer(value float64) (Answer, error) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return Answer{}, errors.New("the answer is not a finite real number")
	}
	return Answer{value}, nil
}
