//! A node as the split searches see it.

use super::settings::Settings;
use super::table::{Layout, Table};
use super::target::{Item, Target, Totals};

pub struct Node<'a, T: Target> {
    pub table: &'a Table<'a>,
    pub layout: Layout<'a>,
    pub settings: &'a Settings,
    pub items: &'a [Item<T::Label>],
    /// Not filled in for a single random threshold, which needs no score.
    pub totals: &'a Totals,
}

impl<T: Target> Node<'_, T> {
    #[inline(always)]
    pub fn bins(&self, feature: usize) -> impl Iterator<Item = u8> {
        let bins = self.layout.feature(feature);
        self.items.iter().map(move |item| bins[item.start as usize])
    }
}
