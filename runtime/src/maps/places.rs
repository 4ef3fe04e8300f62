//! From a return address to its function and its line in the source.
//!
//! This shares no lock with a collection, since a fatal error asks while it holds any of those.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

use gimli::{EndianArcSlice, LittleEndian};
use object::{ReadCache, ReadRef};

use crate::{
    support::lock,
    target::{
        file,
        image::{self, Identity},
        loaded::Elf,
    },
};

/// Where a call stands. A name that is not known is empty, and a number is 0.
#[derive(Default)]
pub struct Place {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// What one file says about its code.
#[derive(Default)]
struct Symbols {
    /// In the order of their addresses.
    functions: Vec<(Range<u64>, String)>,
    lines: Option<addr2line::Context<EndianArcSlice<LittleEndian>>>,
}

/// An object file that a JIT has loaded.
struct Described {
    bytes: &'static [u8],
    sections: Vec<Range<usize>>,
    symbols: Option<Symbols>,
}

static IMAGES: Mutex<Vec<(Identity, Symbols)>> = Mutex::new(Vec::new());
static OBJECTS: Mutex<Vec<Described>> = Mutex::new(Vec::new());

/// Takes note of an object file that describes the code in `sections`.
pub(super) fn add(bytes: &'static [u8], sections: Vec<Range<usize>>) {
    lock(&OBJECTS).push(Described { bytes, sections, symbols: None });
}

/// Forgets the one whose bytes are at `start`.
pub(super) fn remove(start: usize) {
    lock(&OBJECTS).retain(|object| object.bytes.as_ptr().addr() != start);
}

/// The places of the call that returns to `address`: one for each function that has been inlined
/// there, the innermost first, and then that in the frame's own.
pub fn at(address: usize) -> Vec<Place> {
    let call = address.wrapping_sub(1);
    let holds = |object: &&mut Described| object.sections.iter().any(|it| it.contains(&call));
    if let Some(Described { bytes, symbols, .. }) = lock(&OBJECTS).iter_mut().find(holds) {
        return symbols.get_or_insert_with(|| Symbols::read(*bytes)).places(call as u64);
    }
    let mut places = vec![Place::default()];
    image::for_each(&mut |image| {
        if image.span().contains(&call) {
            let (known, identity) = (&mut *lock(&IMAGES), image.identity());
            if !known.iter().any(|it| it.0 == identity) {
                known.retain(|it| !it.0.span.contains(&call));
                let symbols = file::of(image).map(|file| Symbols::read(&ReadCache::new(file)));
                known.push((image.identity(), symbols.unwrap_or_default()));
            }
            let symbols = &known.iter().find(|it| it.0 == identity).expect("it has been read").1;
            places = symbols.places(call.wrapping_sub(image.address(0)) as u64);
        }
    });
    places
}

impl Symbols {
    fn read<'a>(data: impl ReadRef<'a>) -> Self {
        let Ok(file) = Elf::parse(data) else { return Self::default() };
        let functions = file.functions().map(|it| (it.0, String::from_utf8_lossy(it.1).into()));
        let mut functions: Vec<(Range<u64>, String)> = functions.collect();
        functions.sort_by_key(|it| (it.0.start, it.0.end));
        let dwarf = gimli::Dwarf::load(|id| {
            let bytes = Arc::from(file.debug_section(id.name()).unwrap_or_default());
            Ok::<_, gimli::Error>(EndianArcSlice::new(bytes, LittleEndian))
        });
        Self { functions, lines: dwarf.and_then(addr2line::Context::from_dwarf).ok() }
    }

    fn places(&self, call: u64) -> Vec<Place> {
        let mut places = Vec::new();
        let frames = self.lines.as_ref().map(|it| it.find_frames(call).skip_all_loads());
        let mut frames = frames.and_then(Result::ok);
        while let Some(Ok(Some(frame))) = frames.as_mut().map(|frames| frames.next()) {
            let name = frame.function.as_ref().and_then(|name| name.raw_name().ok());
            let mut place = Place { function: name.unwrap_or_default().into(), ..Place::default() };
            if let Some(addr2line::Location { file, line, column }) = frame.location {
                place.file = file.unwrap_or_default().into();
                [place.line, place.column] = [line, column].map(Option::unwrap_or_default);
            }
            places.push(place);
        }
        // Line tables alone name only the functions that have others inlined into them.
        let mut own = places.pop().unwrap_or_default();
        let before = &self.functions[..self.functions.partition_point(|it| it.0.start <= call)];
        if let Some((_, name)) = before.last().filter(|it| it.0.contains(&call))
            && own.function.is_empty()
        {
            own.function.clone_from(name);
        }
        places.push(own);
        places
    }
}
