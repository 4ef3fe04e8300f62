//! A heap of a few objects, on which the ops that read what never changes have their meaning.

use std::fmt;

use super::Lookup;

/// The parent of each layout.
const PARENTS: [Option<usize>; 4] = [None, Some(0), Some(1), None];
/// The layout of each object.
const OBJECTS: [usize; 5] = [0, 1, 1, 2, 3];
const FIELDS: usize = 2;

/// What an op on the heap takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Reference,
    Layout,
    Field,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thing {
    Null,
    SmallInteger,
    Object(usize),
    Layout(usize),
    Field(usize),
    Truth(bool),
    /// What a read gives: nothing is known of it but where it comes from.
    Content(Lookup, usize, usize),
    /// What a read gives through a layout that the object does not have.
    Garbage,
}

use Thing::*;

impl Sort {
    pub fn all(self) -> Vec<Thing> {
        match self {
            Self::Reference => (0..OBJECTS.len()).map(Object).chain([Null, SmallInteger]).collect(),
            Self::Layout => (0..PARENTS.len()).map(Layout).collect(),
            Self::Field => (0..FIELDS).map(Field).collect(),
        }
    }
}

fn extends(layout: usize, ancestor: usize) -> bool {
    std::iter::successors(Some(layout), |&it| PARENTS[it]).any(|it| it == ancestor)
}

/// `gc.is_instance`. It reads through a small integer.
pub fn is_instance(inputs: &[Thing]) -> Option<Thing> {
    match *inputs {
        [Object(object), Layout(layout)] => Some(Truth(extends(OBJECTS[object], layout))),
        [Null, _] => Some(Truth(false)),
        _ => None,
    }
}

/// A read of a part of an object, through a layout and perhaps at a field.
pub fn read(part: Lookup, inputs: &[Thing]) -> Option<Thing> {
    let [Object(object), Layout(layout), ref field @ ..] = *inputs else { return None };
    Some(match *field {
        _ if part == Lookup::Length => Content(part, object, 0),
        _ if part == Lookup::Data => Content(part, OBJECTS[object], 0),
        [Field(field)] if extends(OBJECTS[object], layout) => Content(part, object, field),
        _ => Garbage,
    })
}

/// The answer to a lookup, wherever a program could know one.
pub fn look_up(lookup: Lookup, inputs: &[Thing]) -> Option<Thing> {
    match (lookup, inputs) {
        (Lookup::Layout, &[Object(object)]) => Some(Layout(OBJECTS[object])),
        (Lookup::Extends, &[Layout(own), Layout(other)]) => Some(Truth(extends(own, other))),
        (Lookup::Length, &[Object(object)]) => Some(Content(lookup, object, 0)),
        (Lookup::Data, &[Layout(layout)]) => Some(Content(lookup, layout, 0)),
        (Lookup::Field, &[Object(object), Layout(layout), Field(field)]) => {
            extends(OBJECTS[object], layout).then_some(Content(lookup, object, field))
        }
        _ => None,
    }
}

impl fmt::Display for Thing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Null => write!(formatter, "null"),
            SmallInteger => write!(formatter, "a small integer"),
            Object(object) => write!(formatter, "object {object}, of {}", Layout(OBJECTS[object])),
            Layout(layout) => match PARENTS[layout] {
                Some(parent) => {
                    write!(formatter, "layout {layout}, which extends {}", Layout(parent))
                }
                None => write!(formatter, "layout {layout}"),
            },
            Field(field) => write!(formatter, "field {field}"),
            Truth(truth) => write!(formatter, "{truth}"),
            Content(Lookup::Data, layout, _) => write!(formatter, "the data of layout {layout}"),
            Content(Lookup::Length, object, _) => {
                write!(formatter, "the length of object {object}")
            }
            Content(_, object, field) => write!(formatter, "field {field} of object {object}"),
            Garbage => write!(formatter, "whatever lies there"),
        }
    }
}
