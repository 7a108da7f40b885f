//! Giving equal Python objects one number.

use edutree_core::prefetch;
use foldhash::HashMap;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyString};

/// Whole numbers below this are looked up by position.
const SMALL: usize = 1 << 20;
/// Objects that are known by their address: few enough to stay in the cache.
const OBJECTS: usize = 2048;
/// Places for short texts: so many that a few hundred texts seldom want the same.
const SHORT_TEXTS: usize = 1 << 14;
/// How many items ahead an object is fetched, so that it has arrived by its turn.
const AHEAD: usize = 32;
const UNSEEN: i32 = -1;

/// Python's dict decides what is equal. The other tables remember its answers for the usual kinds
/// of item, which is several times as fast as asking again.
pub struct Numbering<'py> {
    numbers: Bound<'py, PyDict>,
    small: Vec<i32>,
    large: HashMap<i64, i32>,
    texts: HashMap<Box<str>, i32>,
    /// By a short text's place, its position in `short`. The first text to want a place keeps it.
    short_places: Box<[u16; SHORT_TEXTS]>,
    short: Vec<(Short, i32)>,
    /// Objects and their numbers, by address. Holding an object keeps another from taking that.
    objects: Box<[(Option<Bound<'py, PyAny>>, i32); OBJECTS]>,
}

impl<'py> Numbering<'py> {
    pub fn new(py: Python<'py>) -> Self {
        let (small, large, texts) = Default::default();
        Self {
            numbers: PyDict::new(py),
            small,
            large,
            texts,
            short_places: Box::new([0; SHORT_TEXTS]),
            // Free places point to this, which equals no text.
            short: vec![(Short::default(), UNSEEN)],
            objects: Box::new(std::array::from_fn(|_| (None, UNSEEN))),
        }
    }

    /// The item that each number stands for.
    pub fn labels(&self) -> Bound<'py, PyList> {
        self.numbers.keys()
    }

    pub fn number(&mut self, item: &Bound<'py, PyAny>) -> PyResult<i32> {
        match self.recall(item) {
            Ok(UNSEEN) | Err(_) => self.learn(item),
            known => known,
        }
    }

    /// Numbers objects without counting a reference to each, which would double the time.
    ///
    /// # Safety
    /// The objects must stay alive for as long as no Python code runs.
    pub unsafe fn number_borrowed(
        &mut self,
        objects: &[*mut ffi::PyObject],
        numbers: &mut [i32],
    ) -> PyResult<()> {
        // Small ints and repeated literals are one object each, which need not even be read.
        let known = numbers
            .iter_mut()
            .zip(objects)
            .map_while(|(number, &object)| self.recall_object(object).map(|known| *number = known));
        let n_known = known.count();
        let (objects, numbers) = (&objects[n_known..], &mut numbers[n_known..]);
        let fetch = |object: &*mut ffi::PyObject| {
            prefetch(*object);
            // A text may go on in the next cache line.
            prefetch(object.wrapping_byte_add(63));
        };
        objects.iter().take(AHEAD).for_each(fetch);
        let (py, mut new) = (self.numbers.py(), Vec::new());
        for (position, (number, &object)) in numbers.iter_mut().zip(objects).enumerate() {
            if let Some(later) = objects.get(position + AHEAD) {
                fetch(later);
            }
            // SAFETY: this loop runs no Python code, except on an error, which ends it.
            let item = unsafe { Borrowed::from_ptr(py, object) };
            *number = self.recall(&item)?;
            if *number == UNSEEN {
                new.push((position, item.to_owned()));
            }
        }
        for (position, item) in new {
            numbers[position] = self.number(&item)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn recall_object(&self, object: *mut ffi::PyObject) -> Option<i32> {
        let (held, number) = &self.objects[place_of(object)];
        (held.as_ref().map_or(std::ptr::null_mut(), Bound::as_ptr) == object).then_some(*number)
    }

    /// The number of an item that was seen before, or `UNSEEN`. This runs no Python code unless it
    /// fails, which it does on a text that UTF-8 cannot hold.
    #[inline(always)]
    fn recall(&self, item: &Bound<'py, PyAny>) -> PyResult<i32> {
        if let Some(value) = whole(item) {
            let small = usize::try_from(value).ok().and_then(|place| self.small.get(place));
            return Ok(small.copied().unwrap_or_else(|| self.recall_large(value)));
        }
        if let Some(number) = self.recall_object(item.as_ptr()) {
            return Ok(number);
        }
        let Ok(text) = item.cast_exact::<PyString>() else { return Ok(UNSEEN) };
        let text = text.to_str()?;
        if let Some(short) = Short::of(text) {
            let (held, number) = &self.short[usize::from(self.short_places[short.place()])];
            if short.equals(held) {
                return Ok(*number);
            }
        }
        Ok(self.recall_text(text))
    }

    // Inlined, these two would crowd the usual items' loop out of its registers.
    #[inline(never)]
    fn recall_large(&self, value: i64) -> i32 {
        self.large.get(&value).copied().unwrap_or(UNSEEN)
    }

    #[inline(never)]
    fn recall_text(&self, text: &str) -> i32 {
        self.texts.get(text).copied().unwrap_or(UNSEEN)
    }

    fn learn(&mut self, item: &Bound<'py, PyAny>) -> PyResult<i32> {
        let number = look_up(&self.numbers, item)?;
        self.objects[place_of(item.as_ptr())] = (Some(item.clone()), number);
        if let Some(value) = whole(item) {
            if let Ok(place @ ..SMALL) = usize::try_from(value) {
                self.small.resize(self.small.len().max(place + 1), UNSEEN);
                self.small[place] = number;
            } else {
                self.large.insert(value, number);
            }
        } else if let Some(text) = item.cast_exact::<PyString>().ok().and_then(|s| s.to_str().ok())
        {
            match Short::of(text).filter(|short| self.short_places[short.place()] == 0) {
                Some(short) => {
                    self.short_places[short.place()] = self.short.len() as u16;
                    self.short.push((short, number));
                }
                None => drop(self.texts.insert(text.into(), number)),
            }
        }
        Ok(number)
    }
}

fn place_of(object: *mut ffi::PyObject) -> usize {
    // Ints and texts lie at least 32 bytes apart.
    object.addr() / 32 % OBJECTS
}

/// The value of an int that fits 64 bits.
#[inline(always)]
pub fn whole(item: &Bound<'_, PyAny>) -> Option<i64> {
    if !item.is_exact_instance_of::<PyInt>() {
        return None;
    }
    let mut overflow = 0;
    // SAFETY: `item` is an int, for which this sets no exception. PyO3's `extract` takes three
    // calls where this takes one.
    let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(item.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(value)
}

/// A text of 2 to 32 bytes as four words, which overlap where it is too short for them. It is
/// hashed and compared without a branch on its length, which would often be mispredicted.
#[derive(Default)]
struct Short {
    words: [u64; 4],
    len: usize,
}

impl Short {
    #[inline(always)]
    fn of(text: &str) -> Option<Self> {
        #[inline(always)]
        fn words<const N: usize>(text: &[u8]) -> [u64; 4] {
            let word = |start: usize| {
                let mut word = [0; 8];
                word[..N].copy_from_slice(&text[start..][..N]);
                u64::from_le_bytes(word)
            };
            let last = text.len() - N;
            [word(0), word(last.min(N)), word(last.min(2 * N)), word(last)]
        }
        let words = match text.len() {
            8..=32 => words::<8>(text.as_bytes()),
            2..8 => words::<2>(text.as_bytes()),
            _ => return None,
        };
        Some(Self { words, len: text.len() })
    }

    /// Multiplicative hashing. Texts that collide are only slower, and go to the general table.
    #[inline(always)]
    fn place(&self) -> usize {
        let [a, b, c, d] = self.words;
        let mixed = a ^ b.rotate_left(13) ^ c.rotate_left(27) ^ d.rotate_left(43);
        (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SHORT_TEXTS.ilog2())) as usize
    }

    #[inline(always)]
    fn equals(&self, other: &Self) -> bool {
        self.len == other.len && (0..4).all(|nth| self.words[nth] == other.words[nth])
    }
}

fn look_up(numbers: &Bound<'_, PyDict>, item: &Bound<'_, PyAny>) -> PyResult<i32> {
    // No NaN equals another, so each would be an item of its own.
    let none = item.py().None().into_bound(item.py());
    let item = if item.cast::<PyFloat>().is_ok_and(|x| x.value().is_nan()) { &none } else { item };
    if let Some(number) = numbers.get_item(item)? {
        return number.extract();
    }
    let number = numbers.len() as i32;
    numbers.set_item(item, number)?;
    Ok(number)
}
