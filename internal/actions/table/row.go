package table

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
)

// Row is what the table knows of a program or of one of its subcommands. It does not change once loaded.
type Row struct {
	Name    string
	Aliases []string
	Traits  Trait
	// Grammar names the code that reads a program whose words are a language of their own, such as find.
	Grammar string
	// Dialect is the language of the command lines that the program runs, when that is not the POSIX shell's.
	Dialect string
	// Risky picks the inline code that is worth reporting. Without it, all is.
	Risky *regexp.Regexp
	// Hooks names the settings and variables whose value the program runs as a command line.
	Hooks    []string
	Options  map[string]*Option
	Commands map[string]*Row
	Rule
	When []Case
}

// Rule says what a program does with its operands and its input.
type Rule struct {
	First       []Role
	Each        Role
	Last        Role
	AfterDashes Role
	// Add joins the role of every operand that is a path.
	Add Role
	// Input is what the program takes its standard input for, when no word gives it code or a patch.
	Input Role
	// Default stands in when no operand is a path.
	Default string
	// Suffix names a second file that is written for each operand: ".gz" adds that ending, and "-" removes one.
	Suffix string
	// Prints says what the output is, where the words alone show it.
	Prints string
	Also   []Fixed
	// Dry says that nothing is written, deleted or run.
	Dry bool
	// Recast gives options another role, by their one name.
	Recast map[string]Role
}

// Fixed is a path that a program touches whatever its words are.
type Fixed struct {
	Role Role
	Path string
}

// Case changes a rule when one of some options is given, and none of some others.
type Case struct {
	Any, Unless []string
	Rule
}

// Option is one option under all its spellings.
type Option struct {
	Name      string
	Spellings []string
	// Takes is the number of words after it that are its values.
	Takes int
	// Optional says that it has a value only when one is attached.
	Optional bool
	Role     Role
}

// Tool is what the table knows of a host's tool: the role of each argument.
type Tool struct {
	// Arguments is keyed by name, with dots between the names of nested arguments.
	Arguments map[string]Role
	// Default stands in when no argument is a path.
	Default string
	Dialect string
	// WindowsShell lists the hosts on which the tool runs PowerShell when the client is on Windows.
	WindowsShell []string
	// When holds other roles for the arguments, by "NAME=VALUE" of another argument.
	When map[string]map[string]Role
}

// Guesses says how to read a tool that has no row.
type Guesses struct {
	// These match the names of arguments, in snake case.
	Paths, MaybePaths, Folders, Commands, Patches, URLs *regexp.Regexp
	// Reads, Writes and Fetches match the names of tools, in snake case. Writes wins over Reads.
	Reads, Writes, Fetches *regexp.Regexp
}

func (r Rule) with(change *Rule) Rule {
	if change.First != nil {
		r.First = change.First
	}
	if change.Also != nil {
		r.Also = change.Also
	}
	if change.Recast != nil {
		r.Recast = change.Recast
	}
	r.Each, r.Last = cmp.Or(change.Each, r.Each), cmp.Or(change.Last, r.Last)
	r.AfterDashes, r.Input = cmp.Or(change.AfterDashes, r.AfterDashes), cmp.Or(change.Input, r.Input)
	r.Default, r.Suffix, r.Prints = cmp.Or(change.Default, r.Default), cmp.Or(change.Suffix, r.Suffix), cmp.Or(change.Prints, r.Prints)
	r.Add |= change.Add
	r.Dry = r.Dry || change.Dry
	return r
}

// clone returns a row that can be added to while the original stays in use.
func (r *Row) clone() *Row {
	c := *r
	c.Aliases, c.Hooks, c.When = slices.Clone(r.Aliases), slices.Clone(r.Hooks), slices.Clone(r.When)
	c.First, c.Also = slices.Clone(r.First), slices.Clone(r.Also)
	c.Options, c.Commands, c.Recast = maps.Clone(r.Options), maps.Clone(r.Commands), maps.Clone(r.Recast)
	return &c
}
