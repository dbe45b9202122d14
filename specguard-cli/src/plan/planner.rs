//! What every step of planning looks things up in.

use std::sync::OnceLock;

use super::Options;
use super::naming::Names;
use super::recipes::Recipe;
use super::resources::{Catalogue, OpId};
use super::values::Verifier;
use crate::spec::Api;
use crate::suite::settings::Settings;

/// No setup rests on a longer chain of others.
const LONGEST_CHAIN: usize = 24;

/// One API, with a recipe for each operation.
pub struct Planner<'a> {
    pub api: &'a Api,
    pub settings: &'a Settings,
    pub options: &'a Options,
    pub catalogue: Catalogue<'a>,
    pub verifier: Verifier<'a>,
    pub names: Names,
    recipes: Vec<OnceLock<Recipe>>,
}

impl<'a> Planner<'a> {
    pub fn new(api: &'a Api, settings: &'a Settings, options: &'a Options) -> Self {
        let catalogue = Catalogue::new(api);
        let planner = Self {
            api,
            settings,
            options,
            verifier: Verifier::new(api),
            names: Names::new(&catalogue),
            recipes: api.operations.iter().map(|_| OnceLock::new()).collect(),
            catalogue,
        };
        // Where setups need one another, the order decides which one yields. So this is not parallel.
        for entry in planner.catalogue.entries() {
            planner.recipe_within(entry.id, &[]);
        }
        planner
    }

    pub fn recipe(&self, id: OpId) -> &Recipe {
        self.recipes[id.0]
            .get()
            .expect("a recipe is made before it is used")
    }

    /// The recipe of `id`, unless one of the recipes in the making, `trail`, would then need itself.
    fn recipe_within(&self, id: OpId, trail: &[OpId]) -> Option<&Recipe> {
        let cell = &self.recipes[id.0];
        if cell.get().is_none() && !trail.contains(&id) && trail.len() < LONGEST_CHAIN {
            let recipe = Recipe::new(self, &self.catalogue[id], &[trail, &[id]].concat());
            return Some(cell.get_or_init(|| recipe));
        }
        cell.get()
    }

    /// Whether `id` can be a setup for the last operation of `trail`.
    pub fn serves(&self, id: OpId, trail: &[OpId]) -> bool {
        let is_allowed = !self.settings.read_only || self.catalogue[id].is_read();
        is_allowed
            && self
                .recipe_within(id, trail)
                .is_some_and(Recipe::is_runnable)
    }

    /// Whether `id` creates something that no request of the suite removes again.
    pub fn is_irreversible(&self, id: OpId) -> bool {
        let recipe = self.recipe(id);
        let is_deleted = |id: OpId| {
            self.lifetime(id)
                .is_some_and(|lifetime| lifetime.delete.is_some())
        };
        let mut holders = recipe
            .anchors
            .iter()
            .flat_map(|anchor| self.recipe(*anchor).anchors.iter().chain([anchor]));
        recipe.creates
            && recipe.is_runnable()
            && !self.settings.read_only
            && !is_deleted(id)
            && !holders.any(|id| is_deleted(*id))
    }
}
