
-- The rational line has dimension 1, and two outcomes with the weights 1/3 and 2/3 are a probability space.
namespace Models
open Stepcheck Stepcheck.Certificate

instance : OrderedField Rat := {}

@[ext] structure Line where
  x : Rat

instance : Space Rat Line where
  zero := ⟨0⟩
  add u v := ⟨u.x + v.x⟩
  neg u := ⟨-u.x⟩
  sub u v := ⟨u.x + -v.x⟩
  smul c u := ⟨c * u.x⟩
  inner u v := u.x * v.x
  add_zero u := Line.ext (Rat.add_zero _)
  add_comm u v := Line.ext (Rat.add_comm ..)
  add_assoc u v w := Line.ext (Rat.add_assoc ..)
  neg_add_cancel u := Line.ext (Rat.neg_add_cancel _)
  sub_eq_add_neg u v := rfl
  symmetric u v := Rat.mul_comm ..
  additive u v w := Rat.mul_add ..
  homogeneous c u v := show u.x * (c * v.x) = _ by grind
  definite v := by
    have positive := Lean.Grind.OrderedRing.sq_pos (a := v.x)
    by_cases h : v.x = 0
    · exact .inl (Line.ext h)
    · exact .inr (by grind)
  dimension := ⟨⟨1⟩, fun h => absurd (congrArg Line.x h) (by decide)⟩

instance : Coordinates Line := ⟨fun _ => ⟨1⟩⟩

def slope (A : Matrix Line) : Rat := (A.adjoint ⟨1⟩).x

theorem map_eq (A : Matrix Line) (v : Line) : (A • v).x = slope A * v.x :=
  (Rat.one_mul _).symm.trans (A.law ⟨1⟩ v)

noncomputable instance : Rayleigh Line where
  maximum := slope
  attained _ A _ := by
    refine ⟨fun v => ?_, ⟨1⟩, Rat.one_mul 1, ?_⟩
    · show v.x * (A • v).x ≤ slope A * (v.x * v.x)
      rw [map_eq]; grind
    · show 1 * (A • (⟨1⟩ : Line)).x = slope A
      rw [map_eq]; grind

instance : RankNullity Line where
  alternative _ A _ := by
    by_cases h : slope A = 0
    · refine .inr ⟨⟨1⟩, fun h => absurd (congrArg Line.x h) (by decide), Line.ext ?_⟩
      rw [map_eq, h]; exact Rat.zero_mul _
    · have both : A * (1 / slope A) • (1 : Matrix Line) = 1 ∧ (1 / slope A) • (1 : Matrix Line) * A = 1 := by
        refine ⟨matrix_ext fun v => Line.ext ?_, matrix_ext fun v => Line.ext ?_⟩
        · show (A • (⟨1 / slope A * v.x⟩ : Line)).x = v.x
          rw [map_eq]; grind
        · show 1 / slope A * (A • v).x = v.x
          rw [map_eq]; grind
      exact .inl (axiom_inverse_unique _ _ both ▸ both)

open Classical in
noncomputable instance : Probability Rat Bool where
  default := true
  mean G ω X := if G ω !ω then (X true + 2 * X false) / 3 else X ω
  additive G ω X Y := by grind
  homogeneous G ω c X := by grind
  unit G ω := by grind
  sign G ω X h := by
    have same := h.1 ω
    cases ω <;> simp only [Bool.forall_bool, Bool.not_true, Bool.not_false] <;> grind
  measurable G a b X h := by
    have symmetric : G b a := h.1.2 a b a ⟨h.2, h.1.1 a⟩
    cases a <;> cases b <;> simp [h.2, symmetric]
  tower G H ω X h := by
    have symmetric (a b) (related : H a b) : H b a := h.2.1.2 a b a ⟨related, h.2.1.1 a⟩
    have finer := h.2.2
    simp only [Bool.forall_bool] at symmetric finer
    cases ω <;> simp only [Bool.not_true, Bool.not_false] <;> grind

noncomputable instance : RandomVectors Bool Line where
  mean G ω X := ⟨conditional G ω fun a => (X a).x⟩
  law G ω u X := (Probability.homogeneous G ω u.x fun a => (X a).x).symm

end Models

namespace Stepcheck.Theorems
open Models

theorem line_has_dimension : HasDimension Line 1 := by
  refine ⟨Int.le_refl 1, fun i j h => ?_, Certificate.matrix_ext fun v => Line.ext ?_⟩
  · exact (Rat.one_mul 1).trans (if_pos (by omega)).symm
  · show v.x = 0 * v.x * 0 + 1 * v.x * 1
    grind

theorem unequal_weights : expectation (fun ω : Bool => if ω then (3 : Rat) else 0) = 1 :=
  (if_pos trivial).trans (by decide +kernel)

#print axioms line_has_dimension
#print axioms unequal_weights

end Stepcheck.Theorems
