use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::*;

/// The split, and each column's numbers as bits so that NaNs compare equal.
fn read(text: &[u8], separator: u8, decimal: u8, block: usize) -> (Split, Vec<Vec<u64>>) {
    let blocks = Blocks::sized(text, block);
    let (mut first, mut last) = (vec![0.0; blocks.lines()], vec![0.0; blocks.lines()]);
    let columns = &mut [Some(&mut first[..]), None, Some(&mut last[..])];
    let split = split(&blocks, Dialect { separator, decimal }, columns, &Stop::default()).unwrap();
    let bits = |values: &Vec<f64>| values.iter().map(|value| value.to_bits()).collect();
    (split, [first, last].iter().map(bits).collect())
}

#[test]
fn rows_keep_their_line_numbers() {
    let (split, numbers) = read(b"1.5, \"a\"\"\nb\" ,007\r\n\r-2,3,\"4\",5", b',', b'.', 100);
    assert_eq!(split.fields, [3, 0, 1, 4]);
    let text =
        |offsets: &[i64], bytes: &[u8]| Texts { offsets: offsets.into(), bytes: bytes.into() };
    let expected =
        [None, Some(text(&[0, 4, 4, 4, 5], b"a\"\nb3")), Some(text(&[0, 3, 3, 3, 3], b"007"))];
    assert_eq!(split.texts, expected);
    assert_eq!(numbers[0], [1.5, f64::NAN, f64::NAN, -2.0].map(f64::to_bits));
    assert_eq!(numbers[1][3], 4f64.to_bits());
}

#[test]
fn stray_quotation_marks_are_found() {
    for text in ["1,a,2\n1,\"a,2\n1,a,2", "1,a,2\n1,\"a,2\n1,\"a\",2", "1,a,2\n1,\",2\n1,\",2"] {
        assert_eq!(read(text.as_bytes(), b',', b'.', 4).0.unclosed_quote, Some(1), "{text}");
    }
}

#[test]
fn numbers_equal_those_of_the_standard_library() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for _ in 0..200_000 {
        let mut digits = |most: u32| rng.next_u64() % 10u64.pow(1 + rng.next_u32() % most);
        let (whole, fraction, form) = (digits(9), digits(19), digits(1));
        let text = match form {
            0 => format!("{whole}"),
            1 => format!("-{whole}.{fraction}e-7"),
            2 => format!("-{whole}.0{fraction}"),
            3 => format!("0.00000{fraction}"),
            // Just below and just above the middle between two floats.
            4 => format!("{}.{:012}", (1 << 23) + whole % 1000, 931 + fraction % 2),
            5 => format!("{whole}.{fraction}x{}", fraction % 100),
            _ => format!("{whole}.{fraction}"),
        };
        for after in ["", &"1".repeat(40), &".x".repeat(20)] {
            for mark in [".", ","] {
                let line = text.replace('.', mark) + after;
                let found = number::parse(line.as_bytes(), text.len(), mark.as_bytes()[0]);
                assert_eq!(found, text.parse().ok(), "{text}");
            }
        }
    }
}

#[test]
fn any_bytes_give_the_same_result_in_any_blocks() {
    const BYTES: &[u8] = b"00129..,,;\t  \n\n\r\"e-a\0\xff";
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut pick = |from: &[u8]| from[rng.next_u32() as usize % from.len()];
    for round in 0..20_000 {
        let text: Vec<_> = (0..round % 70).map(|_| pick(BYTES)).collect();
        let (separator, decimal) = (pick(b",;\t "), pick(b".,"));
        let (whole, cut) =
            (read(&text, separator, decimal, 100), read(&text, separator, decimal, 3));
        assert_eq!(whole.0, cut.0);
        assert!(whole.0.unclosed_quote.is_some() || whole.1 == cut.1);
    }
}
