package config

import (
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func scalar(node *yaml.Node) (string, error) {
	if empty(node) {
		return "", nil
	}
	value := strings.TrimSpace(node.Value)
	if node.Kind != yaml.ScalarNode || strings.Contains(value, "\n") {
		return "", errors.New("expected a single value on the same line")
	}
	return value, nil
}

func text(target *string, check func(string) error) func(*yaml.Node, string) error {
	return func(node *yaml.Node, _ string) (err error) {
		if *target, err = scalar(node); err != nil || check == nil {
			return err
		}
		return check(*target)
	}
}

// parsed reads a single value, which parse keeps.
func parsed(parse func(string) error) func(*yaml.Node, string) error { return text(new(string), parse) }

// items takes a single value for a list of one.
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

func boolean(target *bool) func(*yaml.Node, string) error {
	return parsed(func(value string) error {
		switch strings.ToLower(value) {
		case "true", "yes", "on":
			*target = true
		case "false", "no", "off":
			*target = false
		default:
			return fmt.Errorf("expected true or false, not %q", value)
		}
		return nil
	})
}

// negated reads a switch that is on by default, so that the zero value can be.
func negated(target *bool) func(*yaml.Node, string) error {
	return func(node *yaml.Node, path string) error {
		on := true
		err := boolean(&on)(node, path)
		*target = !on
		return err
	}
}

func whole(target *int, low, high int) func(*yaml.Node, string) error {
	return parsed(func(value string) (err error) {
		if *target, err = strconv.Atoi(value); err != nil || *target < low || *target > high {
			return fmt.Errorf("expected a whole number from %d to %d, not %q", low, high, value)
		}
		return nil
	})
}

func fraction(target *float64) func(*yaml.Node, string) error {
	return parsed(func(value string) (err error) {
		if *target, err = strconv.ParseFloat(value, 64); err == nil && *target >= 0 && *target <= 1 {
			return nil
		}
		return fmt.Errorf("expected a number from 0 to 1, such as 0.6, not %q", value)
	})
}

func checkListen(address string) error {
	_, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return fmt.Errorf("expected host:port, such as %s, not %q", DefaultListen, address)
	}
	return nil
}

func checkWord(word string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	if word == "" || strings.Trim(word, allowed) != "" {
		return fmt.Errorf("%q may hold only letters, digits, - and _", word)
	}
	return nil
}

func amount(target *float64) func(*yaml.Node, string) error {
	return parsed(func(value string) (err error) {
		if *target, err = strconv.ParseFloat(value, 64); err == nil && *target >= 0 && !math.IsInf(*target, 0) {
			return nil
		}
		return fmt.Errorf("expected an amount of 0 or more with no currency sign, such as 2.5, not %q", value)
	})
}
